import { type Content, type Markup, markup } from '../markup.ts';
import type { Field } from '../outline.ts';
import { shortened } from '../terminal/text.ts';

const VALUE_LENGTH = 1000;
/** On a phone, a table whose rows are longer than this gives each cell a line. */
const PHONE_ROW = 36;

export const brief = (text: string): string => shortened(text, VALUE_LENGTH);

/** `tone` is a bearing or an outcome; the style sheet gives each its colour. */
export const badge = (tone: string, text: string): Markup => markup`<span class="badge ${tone}">${text}</span>`;

export const fields = (list: Field[], kind = 'fields'): Markup =>
  markup`<dl class="${kind}">${list.map(
    ([label, text]) =>
      markup`<div class="${label.toLowerCase().replace(' ', '-')}"><dt>${label}</dt><dd>${brief(text)}</dd></div>`,
  )}</dl>`;

export const link = (id: string, text: Content): Markup => markup`<a href="#${id}">${text}</a>`;

export const exchangeLink = (id: number, text: Content = `exchange ${id}`): Markup => link(`exchange-${id}`, text);

/** A case's name, with what an address cannot hold written as numbers. */
export const caseId = (name: string): string =>
  `case-${name.replace(/[^\w@.-]/g, (unit) => `~${unit.charCodeAt(0)}~`)}`;

export const caseLink = (name: string): Markup => link(caseId(name), markup`<code>${brief(name)}</code>`);

export const commas = (items: Content[]): Content => items.map((item, index) => [index > 0 && ', ', item]);

export const leftOut = (count: number, what: string): Content =>
  count > 0 && markup`<p class="muted">${count} more ${what} in evidence.json.</p>`;

/** `traits` gives the attributes of a row. */
export function table(title: string, columns: string[], rows: Content[][], traits?: (row: number) => Content): Markup {
  const lengthOf = (row: Content[]): number =>
    row.reduce<number>((sum, cell) => sum + (typeof cell === 'string' ? cell.length + 3 : PHONE_ROW / 2), 0);
  const isWide = [columns, ...rows].some((row) => lengthOf(row) > PHONE_ROW);
  const cellOf = (cell: Content, column: number): Markup => markup`<td data-label="${columns[column]}">${cell}</td>`;
  return markup`<div class="table${isWide && ' wide'}" role="group" aria-label="${title}" tabindex="0"><table><thead><tr>${columns.map(
    (column) => (column ? markup`<th scope="col">${column}</th>` : markup`<td></td>`),
  )}</tr></thead><tbody>${rows.map((row, index) => markup`<tr${traits?.(index)}>${row.map(cellOf)}</tr>`)}</tbody></table></div>`;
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
    markup`<label>${label} <select name="${name}" autocomplete="off"><option value="">All</option>${options.map(
      ([value, text]) => markup`<option value="${value}">${text}</option>`,
    )}</select></label>`;
  return markup`<div class="filters" hidden><input type="search" name="text" autocomplete="off" aria-label="Search ${what}" placeholder="Search ${what}">${[
    menu('kind', 'Show', kinds),
    menu(
      'area',
      'Area',
      areas.map((area) => [area, area]),
    ),
  ]}<output class="muted"></output></div>`;
}
