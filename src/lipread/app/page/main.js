// Choosing the view and the person.

import { disconnect, startCamera, stopCamera } from "./camera.js";
import { $, api, make, person, refreshPerson, showProblem } from "./common.js";
import * as read from "./read.js";
import * as talk from "./talk.js";
import * as teach from "./teach.js";
import * as train from "./train.js";

const views = new Map(Object.entries({ talk, teach, train, read }));
let shown = null;

function route() {
  if (!person.details) return;
  const asked = location.hash.slice(1);
  const name = views.has(asked) ? asked : person.details.phrases.length ? "talk" : "teach";
  history.replaceState(null, "", `#${name}`);
  shown?.leave();
  for (const key of views.keys()) {
    $(`${key}-view`).hidden = key !== name;
    document.querySelector(`nav [href="#${key}"]`).ariaCurrent = key === name ? "page" : null;
  }
  $("camera").hidden = name === "read";
  disconnect();
  (shown = views.get(name)).enter();
  name === "read" ? stopCamera() : startCamera();
}

const create = async (name) => (await api(`/profiles?name=${encodeURIComponent(name)}`, "POST")).id;

async function choose(id) {
  const profiles = await api("/profiles");
  if (!profiles.length) return choose(await create("Me"));
  const chosen = profiles.find((profile) => profile.id === id) ?? profiles[0];
  $("profile").replaceChildren(...profiles.map((p) => make("option", { value: p.id, selected: p === chosen }, p.name)));
  localStorage.setItem("profile", (person.id = chosen.id));
  Object.assign($("export"), { href: `/api/profiles/${chosen.id}/export`, download: `${chosen.name}.lipread` });
  showProblem();
  await refreshPerson();
  $("profile-path").textContent = person.details.path;
  route();
}

$("profile").onchange = ({ target }) => choose(target.value);
$("manage").onclick = () => $("people").showModal();
$("new-profile").onsubmit = async (event) => {
  event.preventDefault();
  $("people").close();
  const id = await create($("profile-name").value);
  event.target.reset();
  history.replaceState(null, "", "#teach");
  await choose(id);
};
$("delete-profile").onclick = async () => {
  if (!confirm(`Delete “${$("profile").selectedOptions[0].text}”, with every take and recording? This cannot be undone.`)) return;
  $("people").close();
  disconnect();
  await api(`/profiles/${person.id}`, "DELETE");
  history.replaceState(null, "", "#");
  await choose();
};
addEventListener("hashchange", route);
addEventListener("unhandledrejection", ({ reason }) => showProblem(reason.message));
choose(localStorage.getItem("profile"));
