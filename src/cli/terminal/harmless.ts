// Control characters start escape sequences, and the bidirectional ones reorder what the reader sees.
const DANGEROUS = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const spelledOut = (character: string): string =>
  character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Spells out what a terminal would act on, with JSON's escapes, so that JSON stays JSON. */
export const harmless = (text: string, { keepLines = false } = {}): string =>
  text.replace(DANGEROUS, (character) =>
    character === "\t" || (keepLines && character === "\n") ? character : spelledOut(character),
  );
