/** The system call numbers that the filter needs, and the `AUDIT_ARCH` value that they are valid for. */
const ARCHITECTURES: Partial<Record<NodeJS.Architecture, Architecture>> = {
  x64: { audit: 0xc000003e, clone: 56, unshare: 272, socket: 41, keyring: [248, 249, 250] },
  arm64: { audit: 0xc00000b7, clone: 220, unshare: 97, socket: 198, keyring: [217, 218, 219] },
};

interface Architecture {
  audit: number;
  clone: number;
  unshare: number;
  socket: number;
  keyring: number[];
}

/** Equal on both architectures. A filter cannot inspect their arguments, and programs fall back when they are absent. */
const CLONE3 = 435;
const IO_URING_SETUP = 425;
const X32_SYSCALL_BIT = 0x4000_0000;
const CLONE_NEWUSER = 0x1000_0000;
const AF_VSOCK = 40;

const OPCODES = { load: 0x20, jumpIfEqual: 0x15, jumpIfAnyBit: 0x45, return: 0x06 };
/** Offsets in `struct seccomp_data`. */
const OFFSETS = { syscall: 0, architecture: 4, firstArgument: 16 };
const RESULTS = { allow: 0x7fff_0000, eperm: 0x0005_0001, enosys: 0x0005_0026 };

type Instruction = [opcode: number, jumpIfTrue: number, jumpIfFalse: number, operand: number];

export function isSeccompSupported(): boolean {
  return process.arch in ARCHITECTURES;
}

/**
 * Builds the BPF program for commands with read or write access. It denies what namespaces do not isolate: the kernel
 * keyring and sockets to a hypervisor. It also denies nested user namespaces, in which a command could discard the
 * mounts that keep a withheld file's directory from being renamed.
 */
export function buildSeccompFilter(): Buffer {
  const { audit, clone, unshare, socket, keyring } = ARCHITECTURES[process.arch]!;
  const load = (offset: number): Instruction => [OPCODES.load, 0, 0, offset];
  const exit = (result: number): Instruction => [OPCODES.return, 0, 0, result];
  const denySyscall = (syscall: number): Instruction[] => [[OPCODES.jumpIfEqual, 0, 1, syscall], exit(RESULTS.enosys)];
  const denyArgument = (syscall: number, opcode: number, value: number): Instruction[] => [
    [OPCODES.jumpIfEqual, 0, 4, syscall],
    load(OFFSETS.firstArgument),
    [opcode, 0, 1, value],
    exit(RESULTS.eperm),
    exit(RESULTS.allow),
  ];
  const program: Instruction[] = [
    load(OFFSETS.architecture),
    [OPCODES.jumpIfEqual, 1, 0, audit],
    exit(RESULTS.enosys),
    load(OFFSETS.syscall),
    [OPCODES.jumpIfAnyBit, 0, 1, X32_SYSCALL_BIT],
    exit(RESULTS.enosys),
    ...[CLONE3, IO_URING_SETUP, ...keyring].flatMap(denySyscall),
    ...denyArgument(clone, OPCODES.jumpIfAnyBit, CLONE_NEWUSER),
    ...denyArgument(unshare, OPCODES.jumpIfAnyBit, CLONE_NEWUSER),
    ...denyArgument(socket, OPCODES.jumpIfEqual, AF_VSOCK),
    exit(RESULTS.allow),
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [opcode, jumpIfTrue, jumpIfFalse, operand]] of program.entries()) {
    bytes.writeUInt16LE(opcode, index * 8);
    bytes.set([jumpIfTrue, jumpIfFalse], index * 8 + 2);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes;
}
