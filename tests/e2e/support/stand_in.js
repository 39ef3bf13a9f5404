// Stands in for Parca v0.28: it keeps what it is sent, refuses what Parca's WriteRaw refuses, and loses in a
// query what Parca loses. It is written from Parca's source, and is not Parca.
import assert from 'node:assert/strict';
import { promisify } from 'node:util';

import grpc from '@grpc/grpc-js';

import { askForStacks, stackIdsIn } from './arrow.js';
import { asIs, CHANNEL_OPTIONS, EXPORT, parca } from './parca_client.js';
import { readPprof, writePprof } from './pprof.js';

const STORE = '/parca.profilestore.v1alpha1.ProfileStoreService/';
const DEBUGINFO = '/parca.debuginfo.v1alpha1.DebuginfoService/';
const NOTHING = Buffer.alloc(0);

export const failure = (code, details = 'the stand-in was told to fail') => Object.assign(new Error(details), { code, details });

function rowsOfSeries({ labels: { labels }, samples }) {
  const { __name__: name, ...series } = Object.fromEntries(labels.map(({ name: key, value }) => [key, value]));
  assert.ok(name, '__name__ is required');
  assert.equal(Object.keys(series).length + 1, labels.length, 'a label is repeated');
  for (const key of Object.keys(series)) assert.match(key, /^[a-zA-Z_]\w*$/);
  return samples.flatMap(({ rawProfile }) => readPprof(rawProfile)).map((row) => {
    const merged = { ...series };
    for (const [key, value] of Object.entries(row.labels)) {
      const clean = key.replace(/\W/g, '_');
      merged[clean in series ? `exported_${clean}` : clean] ??= value;
    }
    return { ...row, name, series, labels: merged };
  });
}

export class StandIn {
  /** What agents' calls held, as {method, messages, metadata}, once accepted. */
  originals = [];
  /** Every row of an accepted WriteRaw. */
  rows = [];
  /** Requests that broke Parca's rules. */
  refused = [];
  queries = [];
  uploads = new Map();
  /** Awaited before a call is accepted, with {method, isEnriched, metadata}. What it throws is the answer. */
  gate = () => {};
  exportResponse = NOTHING;
  #port = 0;
  #knownStacks;
  #server;

  /** With `remembersStacks` it asks only for the v1 stacks that it lacks, as a hosted store may. */
  constructor({ remembersStacks = false, credentials = grpc.ServerCredentials.createInsecure() } = {}) {
    this.#knownStacks = remembersStacks ? new Set() : null;
    this.credentials = credentials;
  }

  get address() {
    return `127.0.0.1:${this.#port}`;
  }

  get enriched() {
    return this.rows.filter((row) => row.name === 'gpusym');
  }

  /** Again on the same port, after a stop. */
  async start() {
    this.#server = new grpc.Server(CHANNEL_OPTIONS);
    const unary = (handle) => ['unary', (call, done) =>
      Promise.resolve().then(() => handle(call.request, call.metadata)).then((response) => done(null, response), done)];
    const typed = (Request, Response, handle) =>
      unary((bytes) => Response.toBinary(Response.create(handle(Request.fromBinary(bytes)))));
    const methods = {
      [`${STORE}WriteArrow`]: unary((bytes, metadata) => this.#keep('WriteArrow', [bytes], metadata)),
      [`${STORE}WriteRaw`]: unary((bytes, metadata) => this.#writeRaw(bytes, metadata)),
      [`${STORE}Write`]: ['bidi', (call) => this.#write(call).then(() => call.end(), (error) => call.emit('error', error))],
      [EXPORT]: unary(async (bytes, metadata) => (await this.#keep('Export', [bytes], metadata), this.exportResponse)),
      [`${DEBUGINFO}ShouldInitiateUpload`]: typed(parca.ShouldInitiateUploadRequest, parca.ShouldInitiateUploadResponse,
        ({ buildId }) => ({ shouldInitiateUpload: !this.uploads.has(buildId) })),
      [`${DEBUGINFO}InitiateUpload`]: typed(parca.InitiateUploadRequest, parca.InitiateUploadResponse,
        ({ buildId }) => ({ uploadInstructions: { buildId, uploadId: 'upload-1', uploadStrategy: 1 } })),
      [`${DEBUGINFO}Upload`]: ['clientStream', (call, done) => this.#upload(call).then(() => done(null, NOTHING), done)],
      [`${DEBUGINFO}MarkUploadFinished`]: unary(() => NOTHING),
      '/parca.query.v1alpha1.QueryService/Query': typed(parca.QueryRequest, parca.QueryResponse, (query) => this.#query(query)),
    };
    for (const [path, method] of Object.entries(methods)) this.handle(path, method);
    this.#port = await promisify(this.#server.bindAsync).call(this.#server, this.address, this.credentials);
    return this;
  }

  /** Adds or replaces a method. `shape` is grpc-js's name for it. */
  handle(path, [shape, handler]) {
    this.#server.unregister(path);
    this.#server.register(path, handler, asIs, asIs, shape);
  }

  stop() {
    this.#server.forceShutdown();
  }

  /** Forgets the calls that are still on their way. */
  restart() {
    this.stop();
    return this.start();
  }

  async #keep(method, messages, metadata) {
    await this.gate({ method, metadata, isEnriched: false });
    this.originals.push({ method, messages, metadata });
    return NOTHING;
  }

  async #writeRaw(bytes, metadata) {
    let rows;
    try {
      rows = parca.WriteRawRequest.fromBinary(bytes).series.flatMap(rowsOfSeries);
    } catch (error) {
      this.refused.push(error.message);
      throw failure(grpc.status.INVALID_ARGUMENT, `invalid profile: ${error.message}`);
    }
    if (metadata.get('gpusym-via').length > 0) await this.#keep('WriteRaw', [bytes], metadata);
    else await this.gate({ method: 'WriteRaw', metadata, isEnriched: true });
    this.rows = this.rows.concat(rows);
    return NOTHING;
  }

  async #write(call) {
    const incoming = call[Symbol.asyncIterator]();
    const messages = [(await incoming.next()).value];
    const wanted = stackIdsIn(parca.WriteRequest.fromBinary(messages[0]).record).filter((id) => !this.#knownStacks?.has(id));
    if (wanted.length > 0) {
      call.write(parca.WriteResponse.toBinary({ record: askForStacks(wanted) }));
      messages.push((await incoming.next()).value);
      assert.deepEqual(stackIdsIn(parca.WriteRequest.fromBinary(messages[1]).record), wanted);
    }
    wanted.forEach((id) => this.#knownStacks?.add(id));
    await this.#keep('Write', messages, call.metadata);
  }

  async #upload(call) {
    const parts = [];
    call.on('data', (bytes) => parts.push(parca.UploadRequest.fromBinary(bytes).data));
    await new Promise((resolve) => call.on('end', resolve));
    await this.gate({ method: 'Upload', metadata: call.metadata, isEnriched: false });
    this.uploads.set(parts[0].info.buildId, Buffer.concat(parts.slice(1).map((part) => part.chunkData)));
  }

  #query(request) {
    this.queries.push(request);
    const { query, start, end } = request.options.merge;
    const [, name, type] = query.match(/^(\w+):(.*):delta\{\}$/) ?? [];
    const isMergedPprof = request.mode === parca.QueryRequest_Mode.MERGE && request.reportType === parca.QueryRequest_ReportType.PPROF;
    if (!name || !isMergedPprof) throw failure(grpc.status.INVALID_ARGUMENT, 'failed to parse query');
    const nanos = ({ seconds, nanos: part }) => BigInt(seconds) * 1_000_000_000n + BigInt(part);
    const rows = this.rows
      .filter((row) => row.name === name && row.type === type && row.time >= nanos(start) && row.time <= nanos(end))
      .map((row) => ({
        ...row,
        period: 0,
        labels: Object.fromEntries(Object.entries(row.labels).filter(([key]) => request.groupBy.fields.includes(`labels.${key}`))),
        frames: row.frames.map((frame) => (frame.lines.length > 0 ? { ...frame, address: 0 } : frame)),
      }));
    if (rows.length === 0) throw failure(grpc.status.NOT_FOUND, 'no data');
    return { report: { oneofKind: 'pprof', pprof: writePprof(rows, 0) } };
  }
}
