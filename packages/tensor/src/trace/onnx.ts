// Writes a recording as an ONNX model. The numbers are the field tags of onnx.proto.
import { PbfWriter } from 'pbf';
import { ancestors, type Attribute, type Operation, type Value } from './graph.js';

const IR_VERSION = 9;
const OPSETS = { '': 20, 'com.microsoft': 1 };
export const ELEMENT_TYPES = { float32: 1, bool: 1, int32: 6, int64: 7, predicate: 9 };
const ATTRIBUTE_TYPES = { float: 1, int: 2, string: 3, ints: 7 };

export function namer(): (value: Value) => string {
  const names = new Map<Value, string>();
  return (value) => names.get(value) ?? (names.set(value, `v${names.size}`).get(value) as string);
}

/** `nameOf` gives each value one name, so that one model's outputs can feed another. */
export function encodeModel(inputs: Value[], outputs: Value[], nameOf: (value: Value) => string): Uint8Array {
  const pbf = new PbfWriter();
  const message = (tag: number, body: () => void) => pbf.writeMessage(tag, body, undefined);

  function writeAttribute(name: string, value: Attribute) {
    pbf.writeStringField(1, name);
    if (typeof value === 'number') {
      pbf.writeVarintField(3, value);
      pbf.writeVarintField(20, ATTRIBUTE_TYPES.int);
    } else if (typeof value === 'string') {
      pbf.writeStringField(4, value);
      pbf.writeVarintField(20, ATTRIBUTE_TYPES.string);
    } else if ('float' in value) {
      pbf.writeFloatField(2, value.float);
      pbf.writeVarintField(20, ATTRIBUTE_TYPES.float);
    } else {
      for (const item of value) pbf.writeVarintField(8, item);
      pbf.writeVarintField(20, ATTRIBUTE_TYPES.ints);
    }
  }

  function writeNode(node: Operation) {
    const dot = node.op.lastIndexOf('.');
    for (const input of node.inputs) pbf.writeStringField(1, nameOf(input));
    for (const output of node.outputs) pbf.writeStringField(2, nameOf(output));
    pbf.writeStringField(4, node.op.slice(dot + 1));
    for (const [name, value] of Object.entries(node.attributes))
      message(5, () => writeAttribute(name, value));
    if (dot > 0) pbf.writeStringField(7, node.op.slice(0, dot));
  }

  function writeConstant(value: Value, data: ArrayBufferView) {
    for (const length of value.shape) pbf.writeVarintField(1, length);
    pbf.writeVarintField(2, ELEMENT_TYPES[value.dtype]);
    pbf.writeStringField(8, nameOf(value));
    pbf.writeBytesField(9, new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  }

  function writePort(value: Value) {
    const writeShape = () =>
      value.shape.forEach((length) => message(1, () => pbf.writeVarintField(1, length)));
    pbf.writeStringField(1, nameOf(value));
    message(2, () =>
      message(1, () => {
        pbf.writeVarintField(1, ELEMENT_TYPES[value.dtype]);
        message(2, writeShape);
      }),
    );
  }

  function writeGraph() {
    const given = new Set(inputs);
    const inner = ancestors(outputs, given).filter((value) => !given.has(value));
    for (const node of new Set(inner.map((value) => value.source))) {
      if (node) message(1, () => writeNode(node));
    }
    pbf.writeStringField(2, 'recording');
    for (const value of inner) {
      const { data } = value;
      if (data) message(5, () => writeConstant(value, data));
    }
    for (const value of inputs) message(11, () => writePort(value));
    for (const value of outputs) message(12, () => writePort(value));
  }

  pbf.writeVarintField(1, IR_VERSION);
  message(7, writeGraph);
  for (const [domain, version] of Object.entries(OPSETS)) {
    message(8, () => {
      pbf.writeStringField(1, domain);
      pbf.writeVarintField(2, version);
    });
  }
  return pbf.finish();
}
