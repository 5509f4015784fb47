#!/usr/bin/env node
// Recognises people, weakly, by how soon they press the pad that lights up. It uses
// nothing of Tacit's but the proto, a copy of which `make test` puts in proto/.

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import grpc from "@grpc/grpc-js";
import loader from "@grpc/proto-loader";

const SOURCE = "reflex";
const MODEL = "1";
const PADS = 4;
const [ENROL_EVIDENCE, LEAST_EVIDENCE, JUDGE_EVIDENCE] = [20, 5, 4];
/** How far the owner's mean log time may be off before it counts against them. */
const TOLERANCE = 0.3;

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const refusal = (details) => Object.assign(new Error(details), { code: grpc.status.INVALID_ARGUMENT });
const encode = (value) => Buffer.from(JSON.stringify(value));

function decode(bytes, what, isSound) {
  try {
    const value = JSON.parse(bytes);
    if (isSound(value)) {
      return value;
    }
  } catch {
    // It is refused below.
  }
  throw refusal(`${what} cannot be read`);
}

// A template and a state are both {model, count, sum}: how many presses, and their log times together.
const summary = (bytes, what) =>
  decode(bytes, what, (s) => s.model === MODEL && s.count >= 0 && Number.isFinite(s.sum));
const empty = () => ({ model: MODEL, count: 0, sum: 0 });

/** Adds presses to a summary. With a seed, it checks them against the pads that the page lit. */
function measure(sums, events, seed) {
  for (const { data } of events?.opaque ?? []) {
    const { pad, ms } = decode(data, "an event", (e) => Number.isFinite(e.ms) && e.ms > 0);
    if (seed?.length && pad !== seed[sums.count] % PADS) {
      sums.invalid = "the pads are not those of this task";
    }
    sums.count++;
    sums.sum += Math.log(ms);
  }
}

const unary = (answer) => (call, reply) => {
  try {
    reply(null, answer(call.request));
  } catch (error) {
    reply(error);
  }
};

const modality = {
  configure: unary(({ toml }) => {
    if (toml.trim()) {
      throw refusal("reflex has no settings");
    }
    return {};
  }),

  describe: unary(() => ({
    name: "reflex",
    version: "0.1.0",
    modelVersion: MODEL,
    sources: [SOURCE],
    captureKinds: ["browser-cursor", "touchscreen"],
    enrolEvidence: ENROL_EVIDENCE,
    judgeEvidence: JUDGE_EVIDENCE,
    raw: true,
    task: "page",
    page: { title: "Press the pad that lights up", html: readFileSync(here("page.html"), "utf8") },
    examples: [{ source: SOURCE, data: encode({ pad: 0, ms: 450 }) }],
  })),

  enrol(call, reply) {
    const pieces = [];
    const finish = unary(() => {
      const owner = empty();
      for (const { events, cohort } of pieces) {
        measure(owner, cohort ? undefined : events);
      }
      return { evidence: owner.count, template: owner.count >= LEAST_EVIDENCE ? encode(owner) : undefined };
    });
    call.on("data", (piece) => pieces.push(piece));
    call.on("end", () => finish(call, reply));
  },

  score: unary(({ template, state, task, events }) => {
    const owner = summary(template, "the template");
    const now = state.length > 0 ? summary(state, "the state") : empty();
    measure(now, events, task?.seed);
    const off = Math.abs(now.sum / now.count - owner.sum / owner.count);
    const ratio = now.count > 0 ? now.count * (1 - off / TOLERANCE) : 0;
    return { ratio, evidence: now.count, invalid: now.invalid, state: encode(now), reasons: [`${now.count} presses`] };
  }),
};

if (process.env.TACIT_PLUGIN !== "modality") {
  console.error("This is a plugin, which Tacit starts. Try: tacit plugin test PATH");
  process.exit(1);
}

const proto = loader.loadSync("tacit/plugin/v1/modality.proto", { includeDirs: [here("proto")], defaults: true });
const server = new grpc.Server({ "grpc.max_receive_message_length": 64 << 20 });
server.addService(proto["tacit.plugin.v1.ModalityService"], modality);
// Both of this call's messages are empty, so it needs no proto.
const shutDown = (_, reply) => {
  reply(null, {});
  setTimeout(() => process.exit(0), 50);
};
server.register("/plugin.GRPCController/Shutdown", shutDown, () => Buffer.alloc(0), Object, "unary");

const socket = `${process.env.PLUGIN_UNIX_SOCKET_DIR}/socket`;
server.bindAsync(`unix:${socket}`, grpc.ServerCredentials.createInsecure(), (error) => {
  if (error) {
    throw error;
  }
  console.log(`1|1|unix|${socket}|grpc`);
});
