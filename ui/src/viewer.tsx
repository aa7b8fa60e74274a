import { render, type JSX } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { App } from "./App";
import { applyTheme, themeNamed } from "./colours";
import { openReport } from "./data/report";
import { loadOutline, loadRuns } from "./data/server";
import { LongRun } from "./long-run/LongRun";
import { useUrlState, type UrlState } from "./state";
import "./viewer.css";
import "./views/views.css";

type Content = (url: UrlState) => JSX.Element;

function Root({ content }: { content: Content }): JSX.Element {
  const url = useUrlState();
  useLayoutEffect(() => applyTheme(themeNamed(url.state.theme)), [url.state.theme]);
  return content(url);
}

async function load(embedded?: string | null): Promise<Content> {
  const outline = embedded ? undefined : await loadOutline();
  if (outline) return (url) => <LongRun outline={outline} url={url} />;
  const source = await (embedded ? openReport(embedded) : loadRuns(null));
  return (url) => <App source={source} url={url} />;
}

const root = document.getElementById("app") as HTMLElement;
const embedded = document.getElementById("report")?.textContent;
applyTheme(themeNamed(""));
load(embedded)
  .catch((error: Error) => () => (
    <div role="alert">{embedded ? `This report is damaged: ${error.message}` : error.message}</div>
  ))
  .then((content) => {
    root.replaceChildren();
    render(<Root content={content} />, root);
  });
