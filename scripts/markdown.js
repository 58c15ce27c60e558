export const cell = (text) => String(text).replace(/[\\|<*_[]/g, '\\$&');
export const table = (head, rows) =>
  [head, head.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
