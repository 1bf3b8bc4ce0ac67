/** The tones follow Okabe and Ito's palette, and differ in lightness too, so that they hold for colour-blind readers. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f4f5f7; --card: #fff; --well: #f6f7f9; --line: #e0e3e8; --ink: #1a212b; --muted: #586271; --faint: #8a93a0;
  --loaded: #3f8fc6; --unchanged: #c5def0; --warning: #f2c438; --quarantined: #c44a00; --unpublished: #3d2a63;
  --pending: #d4d7dc; --expected: var(--ink);
  --on-unchanged: var(--ink); --on-warning: #1a212b; --on-quarantined: var(--card); --on-unpublished: var(--card);
  --on-pending: var(--ink);
  --bad: #ad3f00; --bad-wash: #fdeee4; --fair: #765800; --fair-wash: #fdf5d8; --good: #00664d; --good-wash: #e2f4ee;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #0f1318; --card: #181d25; --well: #11161c; --line: #2c3440; --ink: #e6eaf0; --muted: #a0aab8; --faint: #6f7a89;
    --loaded: #3c86ba; --unchanged: #2c5270; --warning: #ead254; --quarantined: #e8702a; --unpublished: #dcd0ff;
    --pending: #525a66;
    --bad: #ffa06b; --bad-wash: #3a2114; --fair: #ead254; --fair-wash: #332d12; --good: #62d3ae; --good-wash: #11302a;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 1120px; margin: 0 auto; padding: 0 24px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif;
  font-variant-numeric: tabular-nums; overflow-wrap: anywhere;
}
h1, h2, h3, h4, p, ul, dl, dd, figure { margin: 0; padding: 0; }
h1 { font-size: 26px; line-height: 1.25; letter-spacing: -.01em; }
h2 { font-size: 19px; }
h3 { font-size: 14px; margin-bottom: 4px; }
h4 { font-size: 12px; }
a { color: inherit; font-weight: 600; text-decoration-color: var(--faint); text-underline-offset: 3px; }
code, .rows { font: 12px/1.6 ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
code { white-space: pre-wrap; user-select: all; }
small, .note, .legend, footer, .facts, .offers dt, th { color: var(--muted); font-size: 12px; font-weight: 400; }
header { display: flex; flex-wrap: wrap; gap: 0 10px; align-items: baseline; padding: 18px 0 12px; color: var(--muted); }
header b { color: var(--ink); font-size: 17px; }
header time { margin-left: auto; }
footer { padding: 0 0 32px; }
.bad, .error { --tone: var(--bad); --wash: var(--bad-wash); }
.fair, .warning { --tone: var(--fair); --wash: var(--fair-wash); }
.good { --tone: var(--good); --wash: var(--good-wash); }
.gap { --tone: var(--unpublished); --wash: var(--line); }
.tag {
  flex: none; min-width: 68px; padding: 1px 8px; border-radius: 4px; background: var(--wash); color: var(--tone);
  font-size: 12px; font-weight: 600; text-align: center; white-space: nowrap;
}
.verdict, .card { margin-bottom: 16px; padding: 20px 24px; border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
.verdict { border-top: 4px solid var(--tone); }
.verdict h1 { color: var(--tone); }
.verdict p { margin: 2px 0 12px; color: var(--muted); }
.verdict ul { display: grid; grid-template-columns: auto fit-content(35%) 1fr; gap: 6px 14px; align-items: baseline; }
.verdict li { display: contents; }
.head { display: flex; flex-wrap: wrap; gap: 2px 12px; align-items: center; }
.facts { display: grid; grid-template-columns: repeat(4, 1fr); gap: 12px 28px; margin-top: 14px; padding: 14px 0; border: solid var(--line); border-width: 1px 0; }
.facts b { display: block; color: var(--ink); font-size: 20px; font-weight: 600; }
.facts b small { display: inline-block; font-size: 13px; line-height: 1.2; }
.facts .bad b { color: var(--bad); }
.sections { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); gap: 24px 28px; margin-top: 20px; }
.sections > section, figure:has(.years), figure:nth-child(4) { grid-column: 1 / -1; }
.plot { display: block; width: 100%; height: auto; overflow: visible; color: var(--muted); font: inherit; font-size: 11px; }
.legend { display: flex; flex-wrap: wrap; gap: 0 10px; min-height: 17px; margin-bottom: 6px; font-size: 11px; }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 4px; border-radius: 2px; print-color-adjust: exact; }
i.loaded { background: var(--loaded); }
i.unchanged { background: var(--unchanged); }
i.warning { background: var(--warning); }
i.quarantined { background: var(--quarantined); }
i.pending { background: var(--pending); }
.legend i.unpublished { background: var(--unpublished); border-radius: 50%; }
.legend i.expected { height: 2px; background: var(--expected); vertical-align: middle; }
.months, .years { display: grid; gap: 10px 24px; margin-bottom: 6px; }
.months { grid-template-columns: repeat(auto-fill, minmax(136px, 1fr)); gap: 10px 16px; }
.months .plot { font-size: 15px; }
.years { grid-template-columns: repeat(auto-fill, minmax(230px, 1fr)); }
.years .plot { font-size: 14px; }
details { margin-top: 6px; border: 1px solid var(--line); border-radius: 6px; }
summary { padding: 8px 12px; cursor: pointer; }
summary::marker { color: var(--faint); }
summary > * { margin-left: 4px; }
summary .tag { display: inline-block; }
.size { padding: 0 7px; border: 1px solid var(--line); border-radius: 10px; font-size: 12px; white-space: nowrap; }
.remedy { padding: 0 12px 8px; color: var(--muted); }
article, .cut { padding: 10px 12px; border-top: 1px solid var(--line); }
article b, td b { margin-right: 6px; font-weight: 600; }
table { width: 100%; border-collapse: collapse; }
th, td { text-align: left; vertical-align: baseline; }
.rows { margin-top: 8px; padding: 4px 0; overflow-x: auto; border-radius: 4px; background: var(--well); color: var(--muted); }
.rows th, .rows td { padding: 0 8px; white-space: pre; }
.rows tr > :first-child { width: 1%; text-align: right; }
.offending { background: var(--bad-wash); color: var(--ink); box-shadow: inset 3px 0 var(--quarantined); }
.offers { display: grid; grid-template-columns: 140px minmax(0, 1fr); gap: 2px 8px; margin-top: 8px; align-items: baseline; }
.list { margin-bottom: 8px; }
.list th, .list td { padding: 6px 16px 6px 0; border-bottom: 1px solid var(--line); }
.corrections td:first-child { width: 24%; }
.corrections td:last-child { width: 1%; padding-right: 0; white-space: nowrap; }
.head a { margin-left: auto; }
.model { break-before: page; }
.model > p, .model > section { margin-top: 14px; }
.model .sections { grid-template-columns: repeat(2, minmax(0, 1fr)); margin-bottom: 24px; }
.model .sections > figure { display: flex; flex-direction: column; grid-column: auto; }
.empty { display: grid; flex: 1; place-items: center; padding: 20px; border-radius: 6px; background: var(--well); text-align: center; }
.model .legend i { border-radius: 2px; }
.fits { margin-bottom: 8px; overflow-x: auto; white-space: nowrap; }
.fits th, .fits td { padding: 6px 12px 6px 0; border-bottom: 1px solid var(--line); }
.fits code, .model time { white-space: nowrap; }
.fits tr > :nth-child(3) { padding-right: min(4vw, 48px); text-align: right; }
@media (max-width: 1000px) {
  .model .plot { font-size: 14px; }
}
@media (max-width: 760px) {
  body { padding: 0 10px; }
  header span, .list tr:has(th) { display: none; }
  h1 { font-size: 22px; }
  .verdict, .card { padding: 14px; }
  .verdict ul { grid-template-columns: auto 1fr; gap: 2px 10px; }
  .verdict li > :last-child { grid-column: 2; margin-bottom: 6px; }
  .facts { grid-template-columns: 1fr 1fr; gap: 12px; }
  .facts b { font-size: 17px; }
  .sections, .model .sections, .offers { grid-template-columns: minmax(0, 1fr); }
  figure > .plot { max-width: 440px; }
  .rows th, .rows td + td { white-space: pre-wrap; word-break: break-all; }
  .rows tr > :first-child { white-space: nowrap; }
  summary .note { display: block; }
  .list tr { display: block; padding: 6px 0; border-bottom: 1px solid var(--line); }
  .list tr > td:nth-child(n) { display: block; width: auto; padding: 0; border: 0; }
  .head a { width: 100%; margin-left: 0; }
  .model .plot { max-width: 440px; }
  .model .legend:empty { display: none; }
  .fits { font-size: 12px; }
}
@media (max-width: 480px) {
  .years .plot { font-size: 12px; }
  .model .plot { font-size: 16px; }
}
`;
