// Train: recording prompts, and training on them.

import { $, button, make, setText, showProblem, singleClick } from "../dom.js";
import { View } from "./view.js";

const MAX_RECORDING_MS = 30_000;

export class Train extends View {
  #place = 0;
  #recording = null;
  #starting = false;

  constructor(person, camera) {
    super(person, camera);
    // Only for the hints on framing and light: nothing is read while no utterance is marked.
    this.connect({ mode: "sentences", marked: true });
    this.remembered("aloud");
    this.listen(camera, "lost", () => this.#abandon());
    this.listen(document, "keydown", ({ key }) => {
      if (key === "Escape") {
        this.#abandon();
      }
    });
    $("record-prompt").onclick = singleClick(() => this.#toggleRecording());
    $("previous-prompt").onclick = () => this.#move(this.#place - 1);
    $("next-prompt").onclick = () => this.#move(this.#place + 1);
    $("replay-prompt").onclick = () => this.#replay();
    $("start-training").onclick = singleClick(() => this.#train());
    $("cancel-training").onclick = () => this.ask(`${person.path}/training`, { method: "DELETE" });
    if (!person.details.can_train) {
      $("training-status").textContent =
        'You can record now. To train, first run pip install ".[train]" in your clone.';
    }
    const unrecorded = person.details.prompts.findIndex(({ recorded }) => !recorded);
    this.#move(Math.max(unrecorded, 0));
    this.#watch();
  }

  leave() {
    this.#abandon();
    super.leave();
  }

  #move(to) {
    const { prompts } = this.person.details;
    const busy = Boolean(this.#recording);
    this.#place = (to + prompts.length) % prompts.length;
    const { text, recorded } = prompts[this.#place];
    const count = prompts.filter((prompt) => prompt.recorded).length;
    const start = recorded ? "Record again" : "Start recording";
    setText($("prompt"), text);
    $("prompt-number").textContent = `Prompt ${this.#place + 1} of ${prompts.length} · ${count} recorded`;
    $("record-prompt").textContent = busy ? "Stop and save" : start;
    $("previous-prompt").disabled = busy;
    $("next-prompt").disabled = busy;
    $("replay-prompt").disabled = busy || !recorded;
    $("replay").hidden = true;
    $("replay").pause();
    const items = prompts.map((prompt, place) => {
      const go = button(`${prompt.recorded ? "✓ " : ""}${prompt.text}`, () => this.#jump(place), { disabled: busy });
      return make("li", {}, go);
    });
    $("prompts").replaceChildren(...items);
  }

  #jump(place) {
    this.#move(place);
    $("record-prompt").focus();
  }

  #replay() {
    $("replay").src = `/api${this.person.path}/recordings/${this.#place}`;
    $("replay").hidden = false;
    $("replay").play();
  }

  async #toggleRecording() {
    if (this.#recording) {
      this.#recording.recorder.stop();
    } else if (!this.#starting) {
      this.#starting = true;
      await this.#record().finally(() => {
        this.#starting = false;
      });
    }
  }

  async #microphone() {
    if (!$("aloud").checked) {
      return [];
    }
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
      return stream.getTracks();
    } catch {
      throw new Error("The microphone is blocked or missing. Allow it, or mouth the prompts silently.");
    }
  }

  async #record() {
    showProblem();
    $("undo-recording").hidden = true;
    await this.camera.settled();
    const microphone = await this.#microphone();
    const release = () => {
      for (const track of microphone) {
        track.stop();
      }
    };
    if (this.signal.aborted || !this.camera.track) {
      release();
      throw this.signal.reason ?? new Error("The camera is not running.");
    }
    const recorder = new MediaRecorder(new MediaStream([this.camera.track, ...microphone]));
    const recording = { recorder, place: this.#place };
    const limit = setTimeout(() => recorder.stop(), MAX_RECORDING_MS);
    recorder.ondataavailable = ({ data }) => {
      clearTimeout(limit);
      release();
      if (this.#recording === recording) {
        this.#save(recording.place, data);
      }
    };
    this.#recording = recording;
    recorder.start();
    this.#move(this.#place);
  }

  #abandon() {
    const recording = this.#recording;
    if (recording) {
      this.#recording = null;
      recording.recorder.stop();
      this.#move(this.#place);
    }
  }

  async #save(place, body) {
    const path = `${this.person.path}/recordings/${place}`;
    const replaced = this.person.details.prompts[place].recorded;
    this.#recording = null;
    this.#move(place);
    await this.ask(path, { method: "PUT", body });
    await this.refresh();
    $("undo-recording").hidden = !replaced;
    $("undo-recording").onclick = singleClick(async () => {
      await this.ask(`${path}/undo`, { method: "POST" });
      this.#jump(place);
      $("undo-recording").hidden = true;
    });
    if (!this.#recording) {
      this.#move(place + 1);
    }
  }

  async #train() {
    showProblem();
    await this.ask(`${this.person.path}/training`, { method: "POST", query: { minutes: Number($("minutes").value) } });
    await this.#watch();
  }

  async #watch() {
    for (;;) {
      const status = await this.ask(`${this.person.path}/training`);
      if (status.state === "finished") {
        await this.refresh();
      }
      this.#showTraining(status);
      if (status.state !== "running") {
        return;
      }
      await this.wait(0.5);
    }
  }

  #showTraining({ state, stage, done = 0, message, verdict = [], kept, skipped = [] }) {
    const running = state === "running";
    const outcome = kept ? "Choose “sentences” in Talk to use it." : "Your profile was not changed.";
    const texts = {
      running: `${stage}…`,
      cancelled: "Cancelled. Nothing was changed.",
      failed: message,
      finished: [...verdict, outcome].join("\n"),
    };
    const leaving = running ? $("start-training") : $("cancel-training");
    const hadFocus = document.activeElement === leaving;
    Object.assign($("training-progress"), { hidden: !running, value: done });
    $("cancel-training").hidden = !running;
    $("start-training").disabled = running;
    if (hadFocus) {
      $(running ? "cancel-training" : "start-training").focus();
    }
    if (texts[state]) {
      setText($("training-status"), texts[state]);
    }
    $("skipped").replaceChildren(...skipped.map((note) => make("li", {}, note)));
  }
}
