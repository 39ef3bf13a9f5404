// The graph's boxes as an image with one pixel row for each row of frames, stretched when it is drawn.
// Setting pixels costs the same for ten boxes as for the 20,000 that fillRect() could not draw in a frame.

/** @param {string} colour As #rgb or #rrggbb. */
export function pixelOf(colour) {
  const digits = colour.trim().slice(1);
  const channels = digits.match(digits.length === 3 ? /./g : /../g) ?? [];
  return new Uint32Array(
    Uint8Array.of(...channels.map((part) => parseInt(part.padEnd(2, part), 16)), 255).buffer,
  )[0];
}

export class Strips {
  #image;
  #pixels;
  #context;

  /**
   * @param {number} width
   * @param {number} count
   */
  constructor(width, count) {
    this.count = count;
    this.#image = new ImageData(width, count);
    this.#pixels = new Uint32Array(this.#image.data.buffer);
    const canvas = Object.assign(document.createElement('canvas'), { width, height: count });
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  }

  clear() {
    this.#pixels.fill(0);
  }

  /**
   * @param {number} strip
   * @param {number} x
   * @param {number} size
   * @param {number} pixel
   */
  fill(strip, x, size, pixel) {
    const pixels = this.#pixels;
    const start = strip * this.#image.width + x;
    for (let at = start; at < start + size; at++) pixels[at] = pixel;
  }

  /**
   * @param {CanvasRenderingContext2D} target
   * @param {number} top
   * @param {number} pitch From one strip to the next, with a gap of one pixel.
   */
  drawOn(target, top, pitch) {
    const { width } = this.#image;
    this.#context.putImageData(this.#image, 0, 0);
    for (let strip = 0; strip < this.count; strip++) {
      target.drawImage(this.#context.canvas, 0, strip, width, 1, 0, top + strip * pitch, width, pitch - 1);
    }
  }
}
