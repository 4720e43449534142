import type { ComponentProps, ReactNode } from "react";

/** A ref for what may leave the page while it has the focus, which then goes to the nearest part that can hold it. */
export function keepFocus(element: HTMLElement | null): () => void {
  return () => {
    if (!element?.contains(document.activeElement)) return;
    const home = element.parentElement?.closest<HTMLElement>('[tabindex="-1"]');
    queueMicrotask(() => {
      if (document.activeElement !== document.body) return;
      (home?.isConnected ? home : document.querySelector("main"))?.focus({ preventScroll: true });
    });
  };
}

/**
 * Ignores the second click of a double click, by when it may do the opposite or be another row's.
 * It is never truly disabled, which would drop the focus.
 */
export function ActionButton({ disabled, onClick, ...button }: ComponentProps<"button">): ReactNode {
  return (
    <button
      {...button}
      ref={keepFocus}
      aria-disabled={disabled}
      onClick={(event) => (disabled || event.detail > 1 ? event.preventDefault() : onClick?.(event))}
    />
  );
}
