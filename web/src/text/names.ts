const CONTROLS = /[\p{Cc}\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** Spells out control characters and direction overrides, as src/report/text/escape.c does. */
export function visible(text: string): string {
  return text.replace(CONTROLS, (character) => {
    const code = character.charCodeAt(0);
    const digits = code.toString(16);
    return code < 0x80 ? `\\x${digits.padStart(2, "0")}` : `\\u${digits.padStart(4, "0")}`;
  });
}

/** Both ends stay, since names differ mostly at the end. */
export function shortened(text: string, length: number): string {
  if (text.length <= length) {
    return text;
  }
  const head = Math.floor((length - 1) / 3);
  const tail = text.length - (length - 1 - head);
  return `${text.slice(0, head)}…${text.slice(tail)}`.replace(/\p{Cs}/gu, "");
}

// Not before an ending that says nothing alone, as in "f.func1", "f.isra.0" or "libc.so.6".
const SEPARATOR = /(?:::|\.)(?!func\d|\d|(?:so|isra|part|cold|constprop)\b|$)/g;

/** Without its folders, packages or arguments, if that is what it takes to fit. */
export function labelOf(name: string, letters: number): string {
  if (name.length <= letters) {
    return name;
  }
  const bare = name.slice(0, 400).replace(/(?<=\w)\((?!\*).*$/, "");
  const file = bare.includes(" ") ? bare : bare.slice(bare.lastIndexOf("/") + 1);
  const parts = bare.includes(" ") ? [] : [...file.matchAll(SEPARATOR)];
  const starts = [0, ...parts.map((part) => part.index + part[0].length)];
  const label = file.slice(starts.find((start) => file.length - start <= letters) ?? starts.at(-1));
  if (label !== file && label.length + 8 < letters && !/[.:]/.test(label)) {
    return `…${file.slice(1 - letters)}`; // "match" alone would waste the room for its class
  }
  return label.length <= letters ? label : `${label.slice(0, letters - 1)}…`;
}
