import { useVirtualizer } from "@tanstack/react-virtual";
import { type ComponentProps, type CSSProperties, type ReactNode, useRef } from "react";

interface VirtualRowsProps<Row> extends Omit<ComponentProps<"div">, "children"> {
  rows: Row[];
  rowHeight: number;
  /** Stays at the top. */
  head: ReactNode;
  minWidth?: string;
  children: (row: Row, place: CSSProperties, index: number) => ReactNode;
}

/** A scrolling box whose rows are in the page only while they are in or near view. */
export function VirtualRows<Row>({
  rows,
  rowHeight,
  head,
  minWidth,
  children,
  ...box
}: VirtualRowsProps<Row>): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const virtualizer = useVirtualizer({
    count: rows.length,
    estimateSize: () => rowHeight,
    getScrollElement: () => scroller.current,
    overscan: 3,
  });
  return (
    <div {...box} ref={scroller} className="rows" role="group">
      <div className="rows-head" style={{ minWidth }}>
        {head}
      </div>
      <div className="rows-body" style={{ height: virtualizer.getTotalSize(), minWidth }}>
        {virtualizer
          .getVirtualItems()
          .map(({ index, start }) => children(rows[index]!, { top: start, height: rowHeight }, index))}
      </div>
    </div>
  );
}
