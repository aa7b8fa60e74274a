import { render } from "preact";
import { App } from "./App";
import { openReport } from "./data/report";
import { connectToServer } from "./data/server";
import "./viewer.css";

const root = document.getElementById("app") as HTMLElement;
const embedded = document.getElementById("report")?.textContent;
root.replaceChildren();
(embedded ? openReport(embedded) : connectToServer()).then(
  (source) => render(<App source={source} />, root),
  (error: Error) =>
    render(<div role="alert">{embedded ? `This report is damaged: ${error.message}` : error.message}</div>, root),
);
