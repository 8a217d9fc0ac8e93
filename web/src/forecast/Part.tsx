// A section of the forecast's HTML report, as the server wrote it, with the page's controls added.
import { type ComponentChildren, h } from "preact";
import { useMemo } from "preact/hooks";
import { withControls } from "../app/wording";

/** Gives what to show for an element, which `drawn` shows as it is. */
export type Dress = (element: Element, drawn: ComponentChildren) => ComponentChildren;

function draw(node: Node, dress?: Dress): ComponentChildren {
  if (!(node instanceof Element)) {
    const text = node.textContent ?? "";
    return node.parentElement?.closest("code, pre, table, .stacks") ? text : withControls(text);
  }
  const drawn = h(
    node.localName,
    Object.fromEntries([...node.attributes].map(({ name, value }) => [name, value])),
    ...[...node.childNodes].map((child) => draw(child, dress)),
  );
  return dress === undefined ? drawn : dress(node, drawn);
}

export function Part({ markup, dress }: { markup: string; dress?: Dress }) {
  const nodes = useMemo(
    () => [...new DOMParser().parseFromString(markup, "text/html").body.children],
    [markup],
  );
  return <>{useMemo(() => nodes.map((node) => draw(node, dress)), [nodes, dress])}</>;
}
