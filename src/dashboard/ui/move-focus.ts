import type { KeyboardEvent } from "react";

const moves: Record<string, [rows: number, columns: number]> = {
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
};

/** For a chart that is one tab stop. Arrow keys move among its parts, each of which has `data-cell="row,column"`. */
export function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const move = moves[event.key];
  const [row, column] = (event.target as HTMLElement).dataset.cell?.split(",").map(Number) ?? [];
  if (move === undefined || row === undefined || column === undefined) return;
  event.preventDefault();
  event.currentTarget.querySelector<HTMLElement>(`[data-cell="${row + move[0]},${column + move[1]}"]`)?.focus();
}
