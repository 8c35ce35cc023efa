// Sends a recording, shows the progress, and opens the page that comes back.

const $ = (selector) => document.querySelector(selector);
let request = null;

function show(stage, share) {
  $("#stage").textContent = stage;
  if (share) $("progress").value = share;
  else $("progress").removeAttribute("value");
}

function finish(error = "") {
  request = null;
  $("#error").textContent = error;
  $("#busy").hidden = true;
  $("#drop").hidden = false;
  $("#file").value = "";
}

// The page lives only in this tab. Going back closes it, and going forward opens it again.
function open(html) {
  const frame = $("iframe") ?? document.createElement("iframe");
  URL.revokeObjectURL(frame.src);
  frame.remove();
  frame.src = URL.createObjectURL(new Blob([html], { type: "text/html" }));
  frame.title = "Transcript";
  frame.onload = () => frame.contentWindow.focus();
  document.body.append(frame);
  history.pushState("transcript", "");
  onpopstate();
}

window.onpopstate = () => {
  const frame = $("iframe");
  if (!frame) return;
  $("main").hidden = history.state === "transcript";
  frame.hidden = !$("main").hidden;
  frame.contentDocument.querySelector("audio")?.pause();
};

function send(file) {
  if (!file || request) return;
  if (file.size > document.body.dataset.maxBytes) return finish(`${file.name} is larger than this server takes.`);
  const form = new FormData();
  form.append("file", file);
  for (const name of ["speakers", "language"]) form.append(name, $(`#${name}`).value.trim());
  $("#name").textContent = file.name;
  $("#error").textContent = "";
  $("#busy").hidden = false;
  $("#drop").hidden = true;
  show("Sending");

  const xhr = (request = new XMLHttpRequest()); // fetch reports no progress on an upload
  const lastEvent = () => JSON.parse(xhr.responseText.trimEnd().split("\n\n").at(-1).replace(/^data: /, ""));
  xhr.open("POST", "page");
  if ($("#key")) xhr.setRequestHeader("Authorization", `Bearer ${$("#key").value.trim().replace(/[^ -~]/g, "?")}`);
  xhr.upload.onprogress = ({ loaded, total }) => (loaded < total ? show("Sending", loaded / total) : show("Waiting for its turn"));
  xhr.onprogress = () => {
    const event = xhr.responseText.endsWith("\n\n") && lastEvent();
    if (event.type === "progress") show(event.stage, event.share);
  };
  xhr.onload = () => {
    try {
      const event = lastEvent();
      finish(event.html ? "" : event.error.message);
      if (event.html) open(event.html);
    } catch {
      finish(`The server gave no transcript (status ${xhr.status}).`);
    }
  };
  xhr.onerror = () => finish("The connection to the server was lost.");
  xhr.onabort = () => finish();
  xhr.send(form);
}

$("#file").onchange = ({ target }) => send(target.files[0]);
$("#cancel").onclick = () => request?.abort();
for (const kind of ["dragover", "dragleave", "drop"]) {
  addEventListener(kind, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") send(event.dataTransfer.files[0]);
  });
}
