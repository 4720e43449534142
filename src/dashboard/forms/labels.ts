/** One `name:value` a line, as the search takes a label. Throws at a line that would be lost. */
export function parseLabels(text: string): Record<string, string> {
  const labels = new Map<string, string>();
  for (const line of text.split("\n").map((each) => each.trim())) {
    if (line === "") continue;
    const colon = line.indexOf(":");
    if (colon < 1) throw new Error(`"${line}" is no label. Write a name, a colon and a value, such as tenant:acme.`);
    const name = line.slice(0, colon).trim();
    if (labels.has(name)) throw new Error(`"${name}" is given twice. A label has one value.`);
    labels.set(name, line.slice(colon + 1).trim());
  }
  return Object.fromEntries(labels);
}
