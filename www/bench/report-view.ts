// The tables and notes of a finished run.
import { element } from '../demo/shared/dom';
import type { Report } from './report';
import { conditionsOf, LEGEND, notesOf, type Table, tablesOf } from './tables.mjs';

function list(items: string[]) {
  const bullets = element('ul', 'muted');
  bullets.append(...items.map((item) => element('li', '', item)));
  return bullets;
}

function scrollingTable({ title, head, body }: Table) {
  const table = element('table');
  table.createCaption().textContent = title;
  table
    .createTHead()
    .insertRow()
    .append(...head.map((cell) => element('th', '', cell)));
  const rows = table.createTBody();
  for (const cells of body) rows.insertRow().append(...cells.map((cell) => element('td', '', cell)));
  // It takes focus, so that a keyboard can scroll it on a narrow screen.
  const scroller = Object.assign(element('div', 'scroller'), { tabIndex: 0, role: 'region', ariaLabel: title });
  scroller.append(table);
  return scroller;
}

export const everyFigure = (report: Report) => [
  list([...conditionsOf(report), ...LEGEND]),
  ...tablesOf(report.rows).map(scrollingTable),
  list(notesOf(report)),
];
