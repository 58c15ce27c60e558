import { type Content, type Markup, markup } from '../markup.ts';
import type { Field } from '../outline.ts';
import { shortened } from '../terminal/text.ts';

const VALUE_LENGTH = 1000;
const LONG_CELL = 40;

export const brief = (text: string): string => shortened(text, VALUE_LENGTH);

/** `tone` is a bearing or an outcome; the style sheet gives each its colour. */
export const badge = (tone: string, text: string): Markup => markup`<span class="badge ${tone}">${text}</span>`;

export const fields = (list: Field[], kind = 'fields'): Markup =>
  markup`<dl class="${kind}">${list.map(
    ([label, text]) => markup`<div class="${label.toLowerCase()}"><dt>${label}</dt><dd>${brief(text)}</dd></div>`,
  )}</dl>`;

export const leftOut = (count: number, what: string): Content =>
  count > 0 && markup`<p class="muted">${count} more ${what} in evidence.json.</p>`;

export function table(title: string, columns: string[], rows: Content[][]): Markup {
  // A table of many columns scrolls on a phone anyway, so its long texts may be wide instead of tall.
  const cellOf = (cell: Content): Markup =>
    columns.length > 3 && typeof cell === 'string' && cell.length > LONG_CELL
      ? markup`<td class="long">${cell}</td>`
      : markup`<td>${cell}</td>`;
  return markup`<div class="table" role="group" aria-label="${title}" tabindex="0"><table><thead><tr>${columns.map(
    (column) => (column ? markup`<th scope="col">${column}</th>` : markup`<td></td>`),
  )}</tr></thead><tbody>${rows.map((row) => markup`<tr>${row.map(cellOf)}</tr>`)}</tbody></table></div>`;
}

export const fold = (title: Content, body: Content, kind = 'fold'): Markup =>
  markup`<details class="${kind}"><summary>${title}</summary>${body}</details>`;

export interface Section {
  id: string;
  title: string;
  body: Content;
}

/** Controls for the `data-kind` items of a section. The script shows them. */
export function filters(kinds: [value: string, label: string][], areas: string[], what: string): Markup {
  const menu = (name: string, label: string, options: [string, string][]) =>
    options.length > 1 &&
    markup`<label>${label} <select name="${name}"><option value="">All</option>${options.map(
      ([value, text]) => markup`<option value="${value}">${text}</option>`,
    )}</select></label>`;
  return markup`<div class="filters" hidden><input type="search" name="text" aria-label="Search ${what}" placeholder="Search ${what}">${[
    menu('kind', 'Show', kinds),
    menu(
      'area',
      'Area',
      areas.map((area) => [area, area]),
    ),
  ]}<output class="muted"></output></div>`;
}
