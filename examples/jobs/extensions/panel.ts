import { type Component, matchesKey, truncateToWidth } from "@earendil-works/pi-tui";

/** A list that Enter picks from and Escape closes. */
export function panel(rows: string[], redraw: () => void, done: (index: number | undefined) => void): Component {
  let selected = 0;
  return {
    invalidate() {},
    render: (width: number): string[] =>
      ["Jobs (Enter to edit, Escape to close)", ...rows.map((row, i) => `${i === selected ? ">" : " "} ${row}`)].map((line) => truncateToWidth(line, width)),
    handleInput(key: string): void {
      if (matchesKey(key, "escape")) done(undefined);
      if (matchesKey(key, "enter")) done(selected);
      if (matchesKey(key, "up")) selected = Math.max(selected - 1, 0);
      if (matchesKey(key, "down")) selected = Math.min(selected + 1, rows.length - 1);
      redraw();
    },
  };
}
