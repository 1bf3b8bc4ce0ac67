/** Makes a window give the same bits every time. */

import { literal } from "../../../table/duckdb.ts";
import type { Syntax } from "../../sql/inspect.ts";
import type { Term } from "../settings.ts";
import { NEEDED } from "../settings.ts";
import { BY_PEERS, BY_POSITION } from "./extent.ts";
import type { Order, Window } from "./syntax.ts";
import { columnRef, replaceNode, template, templateOver } from "./syntax.ts";

const ANY_ORDER = /^(count|count_star|count_if|min|max|bool_and|bool_or|median|mad|quantile(_cont|_disc)?)$/;

const OF_A_LIST = /^(sum|avg|mean|product|stddev(_samp|_pop)?|var_samp|var_pop|variance|sem|skewness|kurtosis(_pop)?)$/;

/** These round nothing, so they need only meet the rows in order, as they do. */
const PICKS = /^(arg_?(max|min)|(max|min)_by)$/;

const OF_PAIRS = /^(corr|covar_(samp|pop)|regr_\w+)$/;

/** DuckDB's usual way to add up a window groups whole runs of 16 rows. A shorter window holds none, and is added in order. */
export const isShort = (rows: number): boolean => rows < 16;

/**
 * Rewrites a window so that it meets its rows in one fixed order. Otherwise the last digit of a sum, and the order of
 * rows that tie, would depend on DuckDB's threads. `distinct` says that no two rows of a partition tie.
 */
export function fixOrder(
  window: Window,
  distinct: boolean,
  typeOf: (node: Syntax) => string | undefined,
): Term["pass"] {
  const { type = "", orders, start, end } = window;
  const name = window.function_name.toLowerCase();
  if (BY_PEERS.test(type) || type === "WINDOW_FILL") return "window";
  const ascending = (key: string): Order => ({
    type: "ORDER_DEFAULT",
    null_order: "ORDER_DEFAULT",
    expression: columnRef(key),
  });
  const total = [ascending("_step"), ascending("security_id")];
  const byRows = [start, end].every((bound) => /ROWS$|^UNBOUNDED/.test(bound));
  const whole = start === "UNBOUNDED_PRECEDING" && (end === "UNBOUNDED_FOLLOWING" || (!byRows && orders.length === 0));
  const aggregate = type === "WINDOW_AGGREGATE";
  const ordered = distinct || BY_POSITION.test(type) || (byRows && !(whole && aggregate));
  if (ordered && !distinct) orders.push(...total);

  if (aggregate ? ANY_ORDER.test(name) : ordered && window.arg_orders.length === 0) return "window";

  if (ordered && window.arg_orders.length === 0 && !window.distinct && !whole && PICKS.test(name)) return "window";

  const adds = /^(sum|avg|mean)$/.test(name);
  if (adds && isFlag(window.arguments[0]!.expression)) return "window";

  if (adds && start === "UNBOUNDED_PRECEDING" && !whole && !window.distinct) {
    const value = window.arguments[0]!.expression;
    const added = typeOf(value);
    if (added === "double") replaceNode(window, templateOver(window, exactly(name !== "sum"), { x: value }));
    if (added === "double" || added === "integer" || added === "boolean") return "window";
  }
  if (aggregate && ordered && !whole && !window.distinct && window.arg_orders.length === 0) {
    const isMoving = start === "EXPR_PRECEDING_ROWS" && end === "CURRENT_ROW_ROWS";
    const rows = isMoving ? Number(window.start_expr!.literal?.text) + 1 : Infinity;
    if (isShort(rows) && (OF_A_LIST.test(name) || OF_PAIRS.test(name))) return "window";
    // Only this way of adding is quicker for a start that differs by row.
    if (start === "EXPR_PRECEDING_ROWS") window.start_expr = template(`if(${NEEDED}, x, 0)`, { x: window.start_expr! });
    return "in-order";
  }
  if (aggregate && OF_A_LIST.test(name) && (!whole || window.distinct)) {
    const list = { ...window, function_name: "list", qualified_name: { path: ["list"] }, arg_orders: [] };
    replaceNode(window, template(`list_aggregate(list_sort(x), ${literal(name)})`, { x: list }));
  } else if (!window.distinct) {
    // The last key changes no order. It keeps DuckDB from dropping the others as those of the window itself.
    window.arg_orders.push(...orders, ...total, ascending("_shares"));
  }
  return "window";
}

/** A comparison that is cast to a number. Ones and zeros add up exactly in any order. */
function isFlag({ class: kind, child }: Syntax): boolean {
  return kind === "CAST" && child?.class === "COMPARISON";
}

/** The bits of one digit. A 128-bit sum has room for 2^31 of them. */
const DIGIT = 96;

/**
 * A running sum or mean of the floats `x` that has the same bits in any order of adding. Each is cut into four integers
 * of `DIGIT` bits, which cover 2^-192 to 2^192, and integers add exactly. To add each row's past in order, as is done
 * for a moving window, would take quadratic time here.
 */
function exactly(mean: boolean): string {
  const unit = (place: number): string => `'${2 ** (DIGIT * place)}'::double`;
  const digits = [-2, -1, 0, 1].map(
    (place) =>
      `sum(try_cast(trunc(x::double % ${unit(place + 1)} / ${unit(place)}) as hugeint)) over () * ${unit(place)}`,
  );
  const total = `${digits.join(" + ")} + max(if(abs(x::double) >= ${unit(2)}, 'nan'::double, 0)) over ()`;
  return mean ? `(${total}) / count(x) over ()` : total;
}
