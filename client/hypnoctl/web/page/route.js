// Where the reader is. All of it is in the address, as in #/memories?ns=shop&q=refund.

const HOME = document.querySelector("meta[name=namespace]").content;

export const here = () => parsed(location.hash);

/** The screen and the parameters of an address. */
export function parsed(address) {
  const [, screen, query] = address.match(/^#\/(\w*)\??(.*)$/) ?? [];
  const params = Object.fromEntries(new URLSearchParams(query));
  return { ...params, ns: params.ns || HOME, screen: screen || "memories" };
}

/** The address of a screen in the current namespace. */
export function to(screen, params = {}) {
  const given = Object.entries({ ns: here().ns, ...params }).filter(([, value]) => value);
  return `#/${screen}?${new URLSearchParams(given)}`;
}

/** The current address with some parameters changed. */
export function changed(params) {
  const { screen, ...kept } = here();
  return to(screen, { ...kept, ...params });
}

export function go(address, { replace = false } = {}) {
  if (replace) location.replace(address);
  else location.hash = address;
}
