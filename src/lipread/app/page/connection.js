// The socket that carries one person's camera frames to the server, and its answers back as events.

import { $, showProblem } from "./dom.js";
import { LOST } from "./server.js";

// Past this many, frames are dropped, so that a slow machine never falls behind.
const MAX_UNANSWERED = 5;
const RETRY_MS = 1000;

export class Connection extends EventTarget {
  #camera;
  #address;
  #socket = null;
  #unanswered = 0;
  #closed = false;

  constructor(camera, person, query) {
    super();
    this.#camera = camera;
    this.#address = `ws://${location.host}/api${person.path}/live?${new URLSearchParams(query)}`;
    camera.onframe = (frame) => {
      if (this.#unanswered < MAX_UNANSWERED && this.open) {
        this.send(frame());
      }
    };
    $("next-face").onclick = () => this.send({ type: "follow" });
    this.on("status", (status) => camera.show(status));
    this.on("error", ({ message }) => {
      showProblem(message);
      this.#emit({ type: "interrupted" });
    });
    this.on("refused", ({ message }) => {
      showProblem(message);
      this.close();
    });
    this.#connect();
  }

  get open() {
    return this.#socket?.readyState === WebSocket.OPEN;
  }

  // Until an attempt to connect has ended, either way.
  async settled() {
    if (this.#socket.readyState === WebSocket.CONNECTING) {
      await new Promise((ended) => {
        this.#socket.addEventListener("open", ended);
        this.#socket.addEventListener("close", ended);
      });
    }
  }

  on(type, listener) {
    this.addEventListener(type, ({ detail }) => listener(detail));
  }

  send(message) {
    if (this.open) {
      this.#unanswered += 1;
      this.#socket.send(message instanceof Uint8Array ? message : JSON.stringify(message));
    }
    return this.open;
  }

  close() {
    this.#closed = true;
    this.#socket.close();
    this.#camera.show({});
  }

  #emit(detail) {
    if (!this.#closed) {
      this.dispatchEvent(new CustomEvent(detail.type, { detail }));
    }
  }

  #connect() {
    if (this.#closed) {
      return;
    }
    this.#socket = new WebSocket(this.#address);
    this.#unanswered = 0;
    this.#socket.onopen = () => {
      if ($("problem").textContent === LOST) {
        showProblem();
      }
    };
    this.#socket.onmessage = ({ data }) => {
      this.#unanswered -= 1;
      for (const detail of JSON.parse(data)) {
        this.#emit(detail);
      }
    };
    this.#socket.onclose = () => {
      if (!this.#closed) {
        showProblem(LOST);
        this.#camera.show({ hint: "Not connected." });
        this.#emit({ type: "interrupted" });
        setTimeout(() => this.#connect(), RETRY_MS);
      }
    };
  }
}
