import type { ReactNode } from "react";
import { type CircuitAddress, useCircuit } from "../../data/queries.ts";
import { CircuitLink } from "../../ui/links.tsx";
import { Badge } from "../../ui/state.tsx";
import { failuresInWords } from "../guards/circuit-words.ts";

export function TaskCircuit({ address }: { address: CircuitAddress }): ReactNode {
  const circuit = useCircuit(address).data;
  if (!circuit) return null;
  return (
    <p className="row small">
      <CircuitLink to={address} className="link">
        Circuit
      </CircuitLink>
      <Badge state={circuit.state} />
      <span className="muted">{failuresInWords(circuit)}</span>
    </p>
  );
}
