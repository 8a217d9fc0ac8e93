// Regular expressions, as both the server and the browser read them.

/** A pattern that matches the text as it is. */
export function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** A pattern for one whole name. */
export function exactly(name: string): string {
  return `^${literal(name)}$`;
}

/** The name, if the pattern is exactly one. */
export function readable(pattern: string): string {
  const name = pattern.slice(1, -1).replace(/\\(.)/g, "$1");
  return exactly(name) === pattern ? name : pattern;
}
