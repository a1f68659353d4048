"""Runs a command with the `openat2` call failing, as on Linux before 5.6. macOS takes the same route through cap-std."""

import ctypes
import errno
import os
import sys

# The same number on every architecture.
OPENAT2 = 437
LOAD_CALL_NUMBER, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
FAIL_WITH, ALLOW = 0x0005_0000, 0x7FFF_0000
SET_NO_NEW_PRIVS, SET_SECCOMP, MODE_FILTER = 38, 22, 2


class Instruction(ctypes.Structure):
    _fields_ = [("code", ctypes.c_uint16), ("yes", ctypes.c_uint8), ("no", ctypes.c_uint8), ("value", ctypes.c_uint32)]


class Program(ctypes.Structure):
    _fields_ = [("length", ctypes.c_ushort), ("instructions", ctypes.POINTER(Instruction))]


instructions = (Instruction * 4)(
    Instruction(LOAD_CALL_NUMBER),
    Instruction(JUMP_IF_EQUAL, no=1, value=OPENAT2),
    Instruction(RETURN, value=FAIL_WITH | errno.ENOSYS),
    Instruction(RETURN, value=ALLOW),
)
libc = ctypes.CDLL(None, use_errno=True)
program = Program(len(instructions), instructions)
if libc.prctl(SET_NO_NEW_PRIVS, 1, 0, 0, 0) or libc.prctl(SET_SECCOMP, MODE_FILTER, ctypes.byref(program), 0, 0):
    sys.exit(f"cannot filter system calls: {os.strerror(ctypes.get_errno())}")
os.execvp(sys.argv[1], sys.argv[1:])
