const WIDTH = 30;

export interface ProgressBar {
  update(done: number, total: number, label: string): void;
  close(): void;
}

/** Redraws one line of stderr on a terminal. Anywhere else it prints a line for each change. */
export function createProgressBar(): ProgressBar {
  const { stderr } = process;
  let shown = "";
  return {
    update(done, total, label) {
      const filled = total === 0 ? WIDTH : Math.floor((WIDTH * done) / total);
      const line = `[${"#".repeat(filled).padEnd(WIDTH, "-")}] ${done}/${total}  ${label}`;
      if (line === shown) return;
      shown = line;
      stderr.write(stderr.isTTY ? `\r${line.slice(0, (stderr.columns || 80) - 1)}\u001b[K` : `${line}\n`);
    },
    close() {
      if (stderr.isTTY) stderr.write("\n");
    },
  };
}
