// The page follows the system until the user asks for the other theme, and again once they go back.

const KEY = "prompttap-theme";
const { dataset } = document.documentElement;

/** A browser may refuse storage, as to a file. The choice then lasts for this page alone.
 * @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {}
}

withStorage((storage) => {
  dataset.theme = storage.getItem(KEY) ?? "";
});

export function toggleTheme() {
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  const theme = dataset.theme === opposite ? "" : opposite;
  dataset.theme = theme;
  withStorage((storage) => (theme ? storage.setItem(KEY, theme) : storage.removeItem(KEY)));
}
