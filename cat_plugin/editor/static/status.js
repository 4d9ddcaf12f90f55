// Says where the translator's work is: on the server, on this computer, or refused.

import { button, byId, counted, download, notice } from "./dom.js";
import { labelled } from "./tags.js";

const LINK_REFUSED = [401, 403];

const copyOf = (saves) =>
  button("Save a copy", () => {
    const texts = saves().map(({ text }) => `${labelled(text).replace(/[\u2066\u2069]/g, "")}\n`);
    download("translations.txt", new Blob([texts.join("\n")], { type: "text/plain" }));
  });

/** Only what the server has is "Saved". */
function whereabouts(outbox, files) {
  const waiting = outbox.unsent.length;
  const kept = `${counted(waiting, "change")} kept here`;
  if (outbox.failure || (files.failure && waiting)) return ["offline", waiting ? `Offline: ${kept}` : "Offline"];
  if (waiting) return ["local", `Sending: ${kept}`];
  if (outbox.drafting) return ["local", "This segment is kept here until you leave it"];
  if (files.failure) return ["offline", "Offline"];
  if (outbox.refused.length) return ["offline", `${counted(outbox.refused.length, "change")} refused, and kept here`];
  if (files.relayed.unsent) return [files.relayed.trouble ? "offline" : "local", "Saved on this computer"];
  return ["saved", "Saved"];
}

export function drawStatus(outbox, files) {
  return () => {
    const [status, [state, text]] = [byId("status"), whereabouts(outbox, files)];
    status.dataset.state = state;
    status.ariaLive = state === "offline" ? "polite" : "off"; // or every segment would be announced twice
    if (status.textContent !== text) status.textContent = text;

    const { refused, durable } = outbox;
    const revoked = [outbox.failure, files.failure].find((failure) => LINK_REFUSED.includes(failure?.status));
    const { trouble } = files.relayed;
    const kept = "Your work is kept in this browser, and is sent when you open a new link here. ";
    notice("link", ...(revoked ? [`${revoked.message} ${kept}`, copyOf(() => outbox.saves)] : []));
    const relayed = "Your agent keeps your work, and sends it when it can.";
    notice("agent", ...(trouble && !revoked ? [`${trouble} ${relayed}`] : []));
    const refusal = `The server refused ${counted(refused.length, "translation")}: ${refused.at(-1)?.reason} `;
    const actions = [copyOf(() => outbox.refused.map(({ event }) => event)), button("Delete", () => outbox.forgetRefused())];
    notice("refused", ...(refused.length ? [refusal, ...actions] : []));
    if (!durable) notice("storage", "This browser cannot store your work. Close the tab only when it says Saved.");
  };
}
