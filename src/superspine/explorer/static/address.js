// The page's state is its address.

const TEXTS = ["view", "weights", "trace", "entry"];
export const ACTIONS = ["fail", "drain", "degrade"];

export function readState() {
  const query = new URLSearchParams(location.search);
  const texts = TEXTS.map((key) => [key, query.get(key) ?? ""]);
  const lists = ACTIONS.map((key) => [key, query.getAll(key)]);
  return Object.fromEntries([...texts, ...lists]);
}

export function queryWith(changes) {
  const query = new URLSearchParams();
  for (const [key, values] of Object.entries({ ...readState(), ...changes })) {
    for (const value of [values].flat().filter(Boolean)) query.append(key, value);
  }
  if (query.get("view") === "region") query.delete("view");
  // These need no escaping in a query, and make the address easier to read.
  return String(query).replace(/%3A|%2F|%2C|%7E/g, decodeURIComponent);
}

export function addressWith(changes) {
  const query = queryWith(changes);
  return query ? `/?${query}` : "/";
}

export function go(changes) {
  history.pushState(null, "", addressWith(changes));
  dispatchEvent(new Event("popstate"));
}

export function toggle(action, selector) {
  const selectors = readState()[action];
  const others = selectors.filter((own) => own !== selector);
  go({ [action]: selectors.includes(selector) ? others : [...others, selector] });
}
