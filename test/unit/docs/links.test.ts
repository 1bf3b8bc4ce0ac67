import fs from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";

const ROOT = join(import.meta.dirname, "../../..");

const MANUAL = fs
  .readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" })
  .filter((name) => name.endsWith(".md"))
  .map((name) => join("docs", name));
const EXAMPLES = fs
  .readdirSync(join(ROOT, "examples"))
  .map((name) => join("examples", name, "README.md"))
  .filter((page) => fs.existsSync(join(ROOT, page)));

function proseOf(page: string): string {
  return fs.readFileSync(join(ROOT, page), "utf8").replace(/^```.*?^```/gms, "");
}

/** A page's links and images within the repository. `target` is a path from the repository's root. */
function linksOf(page: string): { written: string; target: string; anchor: string | undefined }[] {
  return [...proseOf(page).matchAll(/\]\((?!https?:)([^)\s]+)\)/g)].map(([, written]) => {
    const [path, anchor] = written.split("#");
    return { written, target: path ? relative(ROOT, join(ROOT, dirname(page), path)) : page, anchor };
  });
}

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page: string): string[] {
  return [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
}

test.each(["README.md", ...MANUAL, ...EXAMPLES])("every link in %s leads to a file, and to a heading in it", (page) => {
  const broken = linksOf(page).filter(
    ({ target, anchor }) => !fs.existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor)),
  );
  expect(broken.map(({ written }) => written)).toEqual([]);
});

test("the README links to every page of the manual", () => {
  const linked = linksOf("README.md").map(({ target }) => target);
  expect(MANUAL.filter((page) => !linked.includes(page))).toEqual([]);
});
