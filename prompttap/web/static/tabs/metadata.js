import { pairSection } from "../parts/pairs.js";

/** @type {[keyof Api.RequestViews["metadata"], string][]} */
const SECTIONS = [
  ["facts", "Exchange"],
  ["parameters", "Parameters"],
  ["unmodelled", "Other request fields"],
  ["request_headers", "Request headers"],
  ["response_headers", "Response headers"],
];

/** @type {Page.Tab} */
export const metadata = {
  name: "metadata",
  title: "Metadata",
  version: (row) => row.status,
  async draw({ view, keep, target }) {
    const found = await view("metadata");
    return SECTIONS.map(([name, title]) =>
      keep(name, found[name], () => {
        const targeted = target !== null && (name === "parameters" || name === "unmodelled");
        const section = pairSection(title, found[name], targeted ? target.find : "");
        section?.classList.toggle("target", targeted);
        return section;
      }),
    );
  },
};
