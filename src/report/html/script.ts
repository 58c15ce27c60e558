/** Filters, addresses and printing. The page is complete without it, and it never writes markup. */
export const SCRIPT = `
for (const bar of document.querySelectorAll('.filters')) {
  const items = [...bar.parentElement.querySelectorAll('[data-kind]')];
  const chosen = (name) => bar.querySelector('[name=' + name + ']')?.value ?? '';
  const most = items.filter((item) => !item.hidden).length;
  let texts;
  const apply = () => {
    texts ??= items.map((item) => item.textContent.toLowerCase());
    const [words, kind, area] = [chosen('text').toLowerCase().split(/\\s+/), chosen('kind'), chosen('area')];
    let shown = 0;
    items.forEach((item, index) => {
      const fits = (!kind || item.dataset.kind === kind) && (!area || item.dataset.area.split(' ').includes(area));
      const show = fits && shown < most && words.every((word) => texts[index].includes(word));
      if (item.hidden === show) item.hidden = !show;
      if (show) shown++;
    });
    bar.querySelector('output').textContent = shown === items.length ? '' : shown + ' of ' + items.length + ' shown';
    bar.classList.toggle('active', shown < items.length);
  };
  bar.addEventListener('input', apply);
  bar.hidden = false;
}

function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) return;
  const bar = target.closest('[hidden]')?.parentElement.querySelector('.filters');
  for (const control of bar?.querySelectorAll('[name]') ?? []) control.value = '';
  bar?.dispatchEvent(new Event('input'));
  for (let part = target; part; part = part.parentElement) if (part.matches('details')) part.open = true;
  if (target.matches('#tools, #not-tested')) target.querySelector('details')?.setAttribute('open', '');
  return target;
}
// Before the browser follows a link, so that it can scroll there and move the focus.
addEventListener('click', ({ target }) => reveal(target.closest('a[href^="#"]')?.hash ?? ''));
addEventListener('hashchange', () => reveal(location.hash));
reveal(location.hash)?.scrollIntoView();

let opened = [];
addEventListener('beforeprint', () => {
  opened = [...document.querySelectorAll(':is(.card:not(.info), .fold, .printed):not([open])')];
  for (const fold of opened) fold.open = true;
});
addEventListener('afterprint', () => {
  for (const fold of opened) fold.open = false;
});
`;
