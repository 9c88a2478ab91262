// Teach: recording, replaying, checking and deleting takes, and trying them at once.

import { $, button, make, pause, showProblem, singleClick } from "../dom.js";
import { View } from "./view.js";

const TAKES = 3;
const FPS = 25;
const TAKE_WIDTH = 80;
const TAKE_HEIGHT = 64;
const STARTERS = [
  "Yes please",
  "No thank you",
  "I need help",
  "I am in pain",
  "I would like some water",
  "I need the bathroom",
  "Call my family",
  "Please move my pillow",
  "I feel too cold",
  "I can't breathe well",
  "How are you?",
  "I love you",
];

export class Teach extends View {
  #lesson = null;

  constructor(person, camera) {
    super(person, camera);
    this.connect({ mode: "phrases" });
    this.connection.on("take", (take) => this.#taken(take));
    this.connection.on("missed", (missed) => this.#missed(missed));
    this.connection.on("interrupted", () => this.#stop("That take was not saved. Earlier takes are safe."));
    this.connection.on("heard", ({ text }) => this.#tried(text));
    this.listen(camera, "lost", () => this.#stop("The camera went, so that take was not saved."));
    this.listen(document, "keydown", ({ key }) => {
      if (key === "Escape") {
        this.#stop();
      }
    });
    $("new-phrase").onsubmit = (event) => {
      event.preventDefault();
      this.#begin($("phrase").value.trim(), TAKES);
    };
    $("stop-teaching").onclick = () => this.#stop();
    $("typed-form").hidden = !person.details.models.length;
    $("typed").value = person.details.typed.join("\n");
    $("typed-form").onsubmit = (event) => this.#saveTyped(event);
    this.#showPhrases();
    this.#finish();
  }

  #status(text, undo) {
    $("teach-status").textContent = text;
    $("undo-teaching").hidden = !undo;
    $("undo-teaching").onclick = singleClick(() => this.#undo(undo));
  }

  #begin(phrase, takes, replacing) {
    showProblem();
    this.#stop();
    if (phrase) {
      this.#lesson = { id: crypto.randomUUID(), phrase, takes, done: 0, replacing };
      $("stop-teaching").hidden = false;
      $("teach-notice").scrollIntoView({ block: "nearest" });
      this.#ask(this.#lesson);
    }
  }

  async #ask(lesson, news = "") {
    const { id, phrase, takes, done, replacing } = lesson;
    this.#status(`${news} Get ready…`.trim());
    await Promise.all([this.camera.settled(), this.connection.settled()]);
    await this.wait(0.8);
    if (lesson !== this.#lesson) {
      return;
    }
    if (!this.camera.track) {
      this.#finish("The camera is not running, so nothing can be recorded.");
    } else if (this.connection.send({ type: "record", lesson: id, phrase, replacing })) {
      this.#status(`Mouth “${phrase}” now (${done + 1} of ${takes})`);
    } else {
      this.#finish("Not connected yet. Try again in a moment.");
    }
  }

  #missed({ lesson, message, again }) {
    if (lesson !== this.#lesson?.id) {
      return;
    }
    if (again) {
      this.#ask(this.#lesson, message);
    } else {
      this.#finish(message);
    }
  }

  async #taken({ lesson: id, undo }) {
    await this.#reload();
    const lesson = this.#lesson;
    if (lesson?.id !== id) {
      return;
    }
    if ($("phrase").value.trim() === lesson.phrase) {
      $("phrase").value = "";
    }
    lesson.done += 1;
    if (lesson.done < lesson.takes) {
      this.#ask(lesson, "Saved.");
    } else if (lesson.replacing) {
      this.#finish("That take was replaced.", undo);
    } else {
      this.#finish();
    }
  }

  #stop(message) {
    if (this.#lesson) {
      this.connection.send({ type: "cancel" });
      this.#finish(message);
    }
  }

  #finish(message, undo) {
    const taught = this.person.details.phrases.length > 0;
    this.#lesson = null;
    if (document.activeElement === $("stop-teaching")) {
      $("phrase").focus({ preventScroll: true });
    }
    $("stop-teaching").hidden = true;
    this.#status(message ?? (taught ? "Try it: mouth one of your phrases." : "Choose your first phrase."), undo);
  }

  #tried(text) {
    if (!this.#lesson && this.person.details.phrases.length) {
      $("teach-status").textContent = text ? `I read: “${text}”` : "Not sure what that was. Try again, or add a take.";
    }
  }

  async #remove(phrase, path, query, message) {
    if (this.#lesson?.phrase.toLowerCase() === phrase.toLowerCase()) {
      this.#stop();
    }
    const { undo } = await this.ask(`${this.person.path}/${path}`, { method: "DELETE", query });
    await this.#reload();
    if (!this.#lesson) {
      this.#status(message, undo);
      $("undo-teaching").focus({ preventScroll: true });
    }
  }

  #forget(phrase, question) {
    if (confirm(question)) {
      this.#remove(phrase, "phrases", { phrase }, `Forgot “${phrase}”.`);
    }
  }

  #deleteTake({ text, takes }, take) {
    if (takes.length > 1) {
      this.#remove(text, `takes/${take}`, {}, `Deleted a take of “${text}”.`);
    } else {
      this.#forget(text, `That is the last take of “${text}”. Forget the phrase?`);
    }
  }

  async #undo(token) {
    await this.ask(`${this.person.path}/undo/${token}`, { method: "POST" });
    await this.#reload();
    $("phrase").focus({ preventScroll: true });
    this.#status("It is back.");
  }

  async #rename(phrase) {
    const to = prompt("New wording", phrase);
    if (to?.trim()) {
      this.#stop();
      await this.ask(`${this.person.path}/phrases`, { method: "PATCH", query: { phrase, to } });
      await this.#reload();
    }
  }

  async #saveTyped(event) {
    event.preventDefault();
    await this.ask(`${this.person.path}/typed`, { method: "PUT", body: $("typed").value });
    await this.refresh();
    this.#status("Saved. Choose “my typed phrases” in Talk.");
  }

  async #reload() {
    await this.refresh();
    this.#showPhrases();
  }

  #showPhrases() {
    const { phrases, lookalikes } = this.person.details;
    const hadFocus = document.activeElement.closest("#phrases, #starters");
    $("phrases").replaceChildren(...phrases.map((phrase) => this.#phraseCard(phrase)).reverse());
    const untaught = STARTERS.filter((starter) => !phrases.some(({ text }) => text === starter));
    $("starters").replaceChildren(...untaught.map((text) => button(text, () => this.#begin(text, TAKES))));
    const warnings = lookalikes.map(([one, other]) => `“${one}” and “${other}” look alike: add takes, or reword one.`);
    $("lookalikes").textContent = warnings.join(" ");
    $("go-talk").hidden = !phrases.length;
    if (hadFocus) {
      $("phrase").focus({ preventScroll: true });
    }
    this.#showReport();
  }

  async #showReport() {
    const report = await this.ask(`${this.person.path}/report`);
    for (const card of $("phrases").children) {
      const own = report.find(({ phrase }) => phrase === card.querySelector("h3").textContent);
      card.querySelector(".report").textContent = own ? `Checked against the other takes: ${own.summary}.` : "";
      for (const { name, outcome, taken_for: other } of own?.takes ?? []) {
        const note = card.querySelector(`[data-take="${name}"] small`);
        if (note && outcome === "confused") {
          note.textContent = `Looks like “${other}”`;
        }
      }
    }
  }

  #phraseCard(phrase) {
    const { text, takes } = phrase;
    const actions = [
      button("Add a take", () => this.#begin(text, 1), { ariaLabel: `Add a take of ${text}` }),
      button("Rename", () => this.#rename(text), { ariaLabel: `Rename ${text}` }),
      button("Forget", () => this.#forget(text, `Forget “${text}” and its takes?`), { ariaLabel: `Forget ${text}` }),
    ];
    const title = make("h3", { dir: "auto" }, text);
    return make(
      "li",
      { className: "card" },
      make("div", { className: "row spread" }, title, make("div", { className: "row" }, ...actions)),
      make("p", { className: "quiet report" }),
      make("div", { className: "row" }, ...takes.map((take, place) => this.#takeCard(phrase, take, place))),
    );
  }

  #takeCard(phrase, take, place) {
    const canvas = make("canvas", { width: TAKE_WIDTH, height: TAKE_HEIGHT });
    const strip = make("img", { src: `/api${this.person.path}/takes/${take}` });
    const draw = (frame) => canvas.getContext("2d").drawImage(strip, 0, -frame * TAKE_HEIGHT);
    const rest = () => draw(Math.floor(strip.height / TAKE_HEIGHT / 2));
    const replay = async () => {
      for (let frame = 0; frame < strip.height / TAKE_HEIGHT; frame += 1) {
        draw(frame);
        await pause(1 / FPS);
      }
      rest();
    };
    strip.onload = rest;
    const named = (name) => ({ title: name, ariaLabel: `${name} take ${place + 1} of ${phrase.text}` });
    const card = make(
      "div",
      { className: "take" },
      button(canvas, replay, named("Replay")),
      button("Redo", () => this.#begin(phrase.text, 1, take), named("Redo")),
      button("Delete", () => this.#deleteTake(phrase, take), named("Delete")),
      make("small", { className: "warning", dir: "auto" }),
    );
    card.dataset.take = take;
    return card;
  }
}
