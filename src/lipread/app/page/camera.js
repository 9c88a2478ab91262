// The camera: its preview, hints and grey frames.

import { $, setText } from "./dom.js";

const LONGEST_SIDE = 720;
const HEADER_BYTES = 12;
const STALLED_MS = 2000;
const REFUSALS = {
  NotAllowedError: "The camera is blocked. Allow it in the address bar, then try again.",
  NotFoundError: "No camera was found. Plug one in, then try again.",
};

export class Camera extends EventTarget {
  #video = $("camera-video");
  #context = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  #wanted = false;
  #opening = null;
  #lastFrameAt = 0;
  #ticker = new Worker("ticker.js");
  // Takes each frame as a function that makes it, so that one which is not wanted costs nothing.
  onframe = null;

  constructor() {
    super();
    $("retry-camera").onclick = () => this.start();
    this.#ticker.onmessage = () => this.#tick();
    if (!window.MediaStreamTrackProcessor) {
      this.#followVideo();
    }
  }

  get track() {
    return this.#video.srcObject?.getVideoTracks()[0];
  }

  start() {
    this.#wanted = true;
    if (!this.track) {
      this.#opening ??= this.#open().finally(() => {
        this.#opening = null;
      });
    }
  }

  // Opening takes seconds, or as long as the person needs to allow it.
  async settled() {
    await this.#opening;
  }

  stop() {
    this.#wanted = false;
    this.track?.stop();
    this.#video.srcObject = null;
    this.show({});
  }

  // The server's view of the last frame.
  show({ hint = "", mouth, speaking, others }) {
    if (this.track) {
      setText($("hint"), hint || (mouth ? "Your lips are in view." : "Looking for your face…"));
    }
    $("next-face").hidden = !others;
    $("mouth").hidden = !mouth;
    $("mouth").classList.toggle("speaking", Boolean(speaking));
    if (mouth) {
      const [left, top, width] = mouth.map((share) => `${100 * share}%`);
      Object.assign($("mouth").style, { left, top, width });
    }
  }

  async #open() {
    try {
      const video = { width: 1280, height: 720, frameRate: 30 };
      this.#video.srcObject = await navigator.mediaDevices.getUserMedia({ video });
      this.#begin();
    } catch (error) {
      this.#refuse(REFUSALS[error.name] ?? "The camera could not start. Is another program using it?");
    }
  }

  #begin() {
    if (!this.#wanted) {
      this.stop();
      return;
    }
    this.track.onended = () => this.#refuse("The camera was disconnected.");
    this.#lastFrameAt = performance.now();
    $("retry-camera").hidden = true;
    this.show({});
    this.#video.play().catch(() => {});
    if (window.MediaStreamTrackProcessor) {
      this.#followTrack(this.track);
    }
  }

  #refuse(message) {
    this.stop();
    setText($("hint"), message);
    $("retry-camera").hidden = false;
    this.dispatchEvent(new Event("lost"));
  }

  // Frames straight from the track keep coming in a hidden tab.
  async #followTrack(track) {
    for await (const frame of new MediaStreamTrackProcessor({ track }).readable) {
      this.#offer(frame, frame.displayWidth, frame.displayHeight);
      frame.close();
    }
  }

  #followVideo() {
    this.#video.requestVideoFrameCallback(() => {
      this.#followVideo();
      this.#offer(this.#video, this.#video.videoWidth, this.#video.videoHeight);
    });
  }

  // A hidden tab paints nothing and slows its timers, but a worker's go on.
  #tick() {
    if (!this.track) {
      return;
    }
    if (document.hidden && !window.MediaStreamTrackProcessor) {
      this.#offer(this.#video, this.#video.videoWidth, this.#video.videoHeight);
    }
    if (performance.now() - this.#lastFrameAt > STALLED_MS) {
      this.show({ hint: "The camera has stopped sending pictures, so nothing is being read." });
    }
  }

  #offer(source, width, height) {
    if (width && this.track) {
      this.#lastFrameAt = performance.now();
      this.onframe?.(() => this.#grey(source, width, height));
    }
  }

  #grey(source, fullWidth, fullHeight) {
    const scale = Math.min(1, LONGEST_SIDE / Math.max(fullWidth, fullHeight));
    const width = Math.round(fullWidth * scale);
    const height = Math.round(fullHeight * scale);
    const { canvas } = this.#context;
    if (canvas.width !== width || canvas.height !== height) {
      Object.assign(canvas, { width, height });
    }
    this.#context.drawImage(source, 0, 0, width, height);
    const colour = this.#context.getImageData(0, 0, width, height).data;
    const frame = new Uint8Array(HEADER_BYTES + width * height);
    const header = new DataView(frame.buffer);
    header.setFloat64(0, this.#clock(source), true);
    header.setUint16(8, width, true);
    header.setUint16(10, height, true);
    for (let from = 0, to = HEADER_BYTES; from < colour.length; from += 4, to += 1) {
      frame[to] = (77 * colour[from] + 150 * colour[from + 1] + 29 * colour[from + 2]) >> 8;
    }
    return frame;
  }

  #origin = null;

  // A frame's own stamp is steadier than the time at which we get it, but starts anywhere with each new track.
  #clock({ timestamp }) {
    const now = performance.now() / 1000;
    if (timestamp === undefined) {
      return now;
    }
    if (this.#origin === null || Math.abs(this.#origin + timestamp / 1e6 - now) > 1) {
      this.#origin = now - timestamp / 1e6;
    }
    return this.#origin + timestamp / 1e6;
  }
}
