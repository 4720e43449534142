import { Search as SearchIcon } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { limits } from "../../contract/limits.ts";
import { useFound } from "../data/found.ts";
import { Failure } from "../ui/feedback.tsx";
import { moveFocus } from "../ui/move-focus.ts";
import { SearchResults } from "./search-results.tsx";

function isShortcut({ key, ctrlKey, metaKey, target }: globalThis.KeyboardEvent): boolean {
  if (ctrlKey || metaKey) return key === "k";
  return key === "/" && !(target as Element).matches("input:not([type=checkbox]), textarea, select");
}

/** Left and right stay with the text. */
const moveUpOrDown = (event: KeyboardEvent<HTMLElement>): void =>
  event.key === "ArrowUp" || event.key === "ArrowDown" ? moveFocus(event) : undefined;

function SearchDialog({ onClose }: { onClose: () => void }): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const [text, setText] = useState("");
  const [wantsFirst, setWantsFirst] = useState(false);
  const found = useFound(text.trim());
  const isCurrent = found.isSuccess && !found.isPlaceholderData;
  useEffect(() => dialog.current?.showModal(), []);
  // Enter can come before the answer, and must not open a result of what was typed earlier.
  useEffect(() => {
    if (wantsFirst && isCurrent) dialog.current?.querySelector("a")?.click();
  }, [wantsFirst, isCurrent]);
  return (
    <dialog
      ref={dialog}
      className="search"
      aria-label="Search"
      onClose={onClose}
      onKeyDown={moveUpOrDown}
      onClick={({ target, currentTarget }) => {
        if (target === currentTarget || (target as Element).closest("a")) currentTarget.close();
      }}
    >
      <form
        role="search"
        onSubmit={(event) => {
          event.preventDefault();
          setWantsFirst(true);
        }}
      >
        <input
          data-cell="0,0"
          aria-label="A DAG, a run id, a key or a label"
          placeholder="A DAG, a run id, a key or a label"
          autoComplete="off"
          autoCapitalize="off"
          enterKeyHint="go"
          spellCheck={false}
          maxLength={limits.keyLength}
          onChange={({ target }) => {
            setText(target.value);
            setWantsFirst(false);
          }}
        />
        <Failure error={found.error} />
        {text.trim() !== "" && found.data && <SearchResults found={found.data} />}
        <p className="muted small">
          Type part of a DAG's id, the start of a run id or a key, or a whole label as <code>name:value</code>.
        </p>
      </form>
    </dialog>
  );
}

export function Search(): ReactNode {
  const [open, setOpen] = useState(false);
  useEffect(() => {
    function onKeyDown(event: globalThis.KeyboardEvent): void {
      // Leaving the page would lose what an open form holds.
      if (!isShortcut(event) || document.querySelector("dialog[open]")) return;
      event.preventDefault();
      setOpen(true);
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, []);
  return (
    <>
      <button
        className="button search-button"
        aria-label="Search"
        aria-haspopup="dialog"
        aria-keyshortcuts="/ Control+K Meta+K"
        onClick={() => setOpen(true)}
      >
        <SearchIcon />
        <span className="wide-only">Search</span>
        <kbd className="tag wide-only">/</kbd>
      </button>
      {open && <SearchDialog onClose={() => setOpen(false)} />}
    </>
  );
}
