// Markdown from a model, drawn from the lexer's tokens so that no text is ever parsed as HTML.

import { html, useMemo } from "../lib/ui.js";
import { getDefaults, Lexer } from "../vendor/marked.js";
import { Code, prose, verbatim } from "./verbatim.js";

/** @typedef {import("../vendor/marked.js").Token} Token */

// Text past any of these is shown as it was written. They bound the lexer's time and the page's elements.
const maxChars = 100_000;
const maxParagraphChars = 8_000;
const maxDepth = 24;
const maxPieces = 15_000;

/** A lexer that throws where it would take long. */
class BoundedLexer extends Lexer {
  depth = 0;
  pieces = 0;

  /** @param {number} pieces */
  spend(pieces) {
    this.pieces += pieces;
    if (this.pieces > maxPieces || this.depth > maxDepth) throw new RangeError("too intricate to format");
  }

  /** @template {Token[]} T @param {() => T} lex */
  nested(lex) {
    this.depth++;
    this.spend(1);
    const tokens = lex();
    this.depth--;
    this.spend(tokens.length);
    return tokens;
  }

  /** @override @param {string} source @param {any} [tokens] @param {boolean} [clipped] @returns {any} */
  blockTokens(source, tokens, clipped) {
    return this.nested(() => super.blockTokens(source, tokens, clipped));
  }

  /** @override @param {string} source @param {Token[]} [tokens] */
  inline(source, tokens) {
    this.spend(1);
    return super.inline(source, tokens);
  }

  /** @override @param {string} source @param {Token[]} tokens */
  inlineTokens(source, tokens = []) {
    if (source.length <= maxParagraphChars) return this.nested(() => super.inlineTokens(source, tokens));
    tokens.push({ type: "text", raw: source, text: source });
    return tokens;
  }
}

/** @param {string} text @returns {Token[] | undefined} */
function lex(text) {
  if (text.length > maxChars) return undefined;
  try {
    return new BoundedLexer({ ...getDefaults(), breaks: true }).lex(text);
  } catch {
    return undefined;
  }
}

/** @type {Record<string, string>} */
const entities = { amp: "&", lt: "<", gt: ">", quot: '"', nbsp: "\u00a0" };

/** @param {string} text */
const words = (text) => prose(text.replace(/&(amp|lt|gt|quot|nbsp);/g, (all, name) => entities[name] ?? all));

/** @param {Token[] | undefined} tokens @returns {unknown[]} */
const draw = (tokens = []) =>
  tokens.map((token) => node(/** @type {import("../vendor/marked.js").MarkedToken} */ (token)));

/** @param {import("../vendor/marked.js").MarkedToken} token */
function node(token) {
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return html`<p>${draw(token.tokens)}</p>`;
    case "heading":
      // The page's own headings take the first two levels.
      return html`<${`h${Math.min(token.depth + 2, 6)}`}>${draw(token.tokens)}<//>`;
    case "text":
      return token.tokens ? draw(token.tokens) : words(token.text);
    case "escape":
      return token.text;
    case "strong":
    case "em":
    case "del":
    case "blockquote":
      return html`<${token.type}>${draw(token.tokens)}<//>`;
    case "br":
    case "hr":
      return html`<${token.type} />`;
    case "codespan":
      return html`<code>${verbatim(token.text)}</code>`;
    case "code":
      return html`<figure>
        ${token.lang && html`<figcaption>${verbatim(token.lang)}</figcaption>`}<${Code} text=${token.text} />
      </figure>`;
    case "checkbox":
      return html`<input type="checkbox" disabled checked=${token.checked} aria-label=${token.checked ? "Done" : "To do"} />`;
    case "list":
      return html`<${token.ordered ? "ol" : "ul"} start=${token.ordered ? token.start : undefined}>
        ${token.items.map((item) => html`<li class=${item.task ? "todo" : undefined}>${draw(item.tokens)}</li>`)}
      <//>`;
    case "table":
      return html`<div class="table" tabindex="0"><table>
        <thead>${row("th", token.header)}</thead>
        <tbody>${token.rows.map((cells) => row("td", cells))}</tbody>
      </table></div>`;
    case "link":
      return link(token, draw(token.tokens));
    case "image":
      return link(token, prose(`Image: ${token.text || token.href}`));
    default:
      // HTML, and link definitions, which would otherwise be words that the model reads and the person does not.
      return html`<span class=${token.type === "def" || ("block" in token && token.block) ? "raw block" : "raw"}>${verbatim(token.raw.trimEnd())}</span>`;
  }
}

/** @param {string} tag @param {import("../vendor/marked.js").Tokens.TableCell[]} cells */
function row(tag, cells) {
  return html`<tr>${cells.map((cell) => html`<${tag} style=${{ textAlign: cell.align }}>${draw(cell.tokens)}<//>`)}</tr>`;
}

/** @param {{href: string, raw: string, title?: string | null}} token @param {unknown} label */
function link({ href, raw, title }, label) {
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return prose(raw);
  return html`<a href=${href} title=${href} target="_blank" rel="noopener noreferrer">${label}</a>${title && prose(` (${title})`)}`;
}

/** @param {{text: string}} props */
export function Markdown({ text }) {
  return useMemo(() => {
    const tokens = lex(text);
    return html`<div class="markdown">${tokens ? draw(tokens) : html`<${Code} text=${text} fold=${400} />`}</div>`;
  }, [text]);
}
