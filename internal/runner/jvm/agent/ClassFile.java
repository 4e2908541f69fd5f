package cisave;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * Puts a call of {@link Recorder} at the start of a class's methods. Chapter 4 of the JVM's specification has the format.
 *
 * <p>A library for bytecode would have to be fetched, and would refuse the classes of any newer Java.
 */
final class ClassFile {
    /** Says what to call at the start of a method. */
    interface Planner {
        /** Returns null to leave the method as it is. The line is zero if it is not known. */
        Call plan(String name, String descriptor, int line);
    }

    /** A call of {@link Recorder#enter} or, if it has a variable to pass on, of {@link Recorder#observe}. */
    static final class Call {
        static final int NO_VARIABLE = -1;
        final int number;
        final int variable;

        Call(int number, int variable) {
            this.number = number;
            this.variable = variable;
        }
    }

    /** The instructions of a switch are aligned to four bytes, so this is a multiple of four. */
    private static final int CALL_BYTES = 12;
    private static final int LIMIT = 0xFFFF;
    private static final int ALOAD = 0x19, SIPUSH = 0x11, INVOKESTATIC = 0xB8;
    private static final int UTF8 = 1, LONG = 5, DOUBLE = 6, CLASS = 7, METHOD = 10, NAME_AND_TYPE = 12;
    /** The size of each other kind of constant, by its tag. */
    private static final int[] CONSTANT_BYTES = {0, 0, 0, 4, 4, 8, 8, 2, 2, 4, 4, 4, 4, 0, 0, 3, 2, 4, 4, 2, 2};
    private static final int NEW_CONSTANTS = 10;

    private final byte[] bytes;
    private final ByteBuffer in;
    /** The offset of each constant's content. */
    private final int[] constants;
    private final int constantsEnd;
    private final int methodsStart;
    private final int methodsEnd;

    ClassFile(byte[] bytes) {
        this.bytes = bytes;
        in = ByteBuffer.wrap(bytes);
        skip(8);
        constants = new int[u2()];
        for (int i = 1; i < constants.length; i++) {
            int tag = in.get();
            constants[i] = offset();
            skip(tag == UTF8 ? u2() : CONSTANT_BYTES[tag]);
            if (tag == LONG || tag == DOUBLE) {
                i++;
            }
        }
        constantsEnd = offset();
        skip(6);
        skip(2 * u2());
        skipMembers();
        methodsStart = offset();
        skipMembers();
        methodsEnd = offset();
    }

    /** Returns the name of the file that the class was compiled from, without its folder, or "". */
    String sourceName() {
        seek(methodsEnd);
        return findAttribute("SourceFile") ? text(u2()) : "";
    }

    /** Returns the class with the calls. It throws if a method or the class has no room for them. */
    byte[] withCalls(Planner planner) throws IOException {
        ByteArrayOutputStream result = new ByteArrayOutputStream(2 * bytes.length);
        DataOutputStream out = new DataOutputStream(result);
        out.write(bytes, 0, 8);
        out.writeShort(checked(constants.length + NEW_CONSTANTS));
        out.write(bytes, 10, constantsEnd - 10);
        writeConstants(out);
        out.write(bytes, constantsEnd, methodsStart - constantsEnd);

        seek(methodsStart);
        for (int methods = copyU2(out); methods > 0; methods--) {
            copyU2(out);
            String name = text(copyU2(out));
            String descriptor = text(copyU2(out));
            for (int attributes = copyU2(out); attributes > 0; attributes--) {
                boolean isCode = text(copyU2(out)).equals("Code");
                byte[] content = take(in.getInt());
                int next = offset();
                int start = next - content.length;
                Call call = isCode ? planner.plan(name, descriptor, firstLine(start)) : null;
                writeSized(out, call == null ? content : codeWith(call, start));
                seek(next);
            }
        }
        out.write(bytes, methodsEnd, bytes.length - methodsEnd);
        return result.toByteArray();
    }

    /** Adds the class, and then four constants for each of its two methods, of which the last refers to the method. */
    private void writeConstants(DataOutputStream out) throws IOException {
        int next = constants.length;
        out.writeByte(UTF8);
        out.writeUTF("cisave/Recorder");
        out.writeByte(CLASS);
        out.writeShort(next);
        next += 2;
        for (String[] method : new String[][] {{"enter", "(II)V"}, {"observe", "(Ljava/lang/Object;I)V"}}) {
            for (String text : method) {
                out.writeByte(UTF8);
                out.writeUTF(text);
            }
            out.writeByte(NAME_AND_TYPE);
            out.writeShort(next);
            out.writeShort(next + 1);
            out.writeByte(METHOD);
            out.writeShort(constants.length + 1);
            out.writeShort(next + 2);
            next += 4;
        }
    }

    private byte[] instructionsFor(Call call) {
        // The bytes that stay zero do nothing.
        ByteBuffer code = ByteBuffer.allocate(CALL_BYTES);
        boolean observes = call.variable != Call.NO_VARIABLE;
        if (observes) {
            code.put((byte) ALOAD).put((byte) call.variable);
        } else {
            code.put((byte) SIPUSH).putShort((short) (call.number / Recorder.PAGE));
        }
        code.put((byte) SIPUSH).putShort((short) (call.number % Recorder.PAGE));
        code.put((byte) INVOKESTATIC).putShort((short) (constants.length + (observes ? 9 : 5)));
        return code.array();
    }

    private int firstLine(int codeStart) {
        seek(codeStart + 4);
        skip(in.getInt());
        skip(8 * u2());
        if (!findAttribute("LineNumberTable") || u2() == 0) {
            return 0;
        }
        skip(2);
        return u2();
    }

    /** Returns a Code attribute in which all offsets have moved to make room for a call. */
    private byte[] codeWith(Call call, int start) throws IOException {
        ByteArrayOutputStream result = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(result);
        seek(start);
        out.writeShort(Math.max(u2(), 2));
        copyU2(out);
        byte[] instructions = take(in.getInt());
        out.writeInt(checked(instructions.length + CALL_BYTES));
        out.write(instructionsFor(call));
        out.write(instructions);
        for (int handlers = copyU2(out); handlers > 0; handlers--) {
            for (int i = 0; i < 3; i++) {
                out.writeShort(u2() + CALL_BYTES);
            }
            copyU2(out);
        }
        for (int attributes = copyU2(out); attributes > 0; attributes--) {
            String name = text(copyU2(out));
            writeSized(out, movedAttribute(name, in.getInt()));
        }
        return result.toByteArray();
    }

    private byte[] movedAttribute(String name, int length) throws IOException {
        ByteArrayOutputStream result = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(result);
        boolean hasVariables = name.startsWith("LocalVariable");
        if (name.equals("StackMapTable")) {
            moveFrames(out);
        } else if (hasVariables || name.equals("LineNumberTable")) {
            int entries = copyU2(out);
            for (int i = 0; i < entries; i++) {
                // What starts with the method covers the call too. So does the first line, which JaCoCo has moved on.
                int start = u2();
                boolean coversCall = start == 0 || (i == 0 && !hasVariables);
                out.writeShort(coversCall ? 0 : start + CALL_BYTES);
                out.writeShort(u2() + (hasVariables && start == 0 ? CALL_BYTES : 0));
                out.write(take(hasVariables ? 6 : 0));
            }
        } else {
            // The JVM reads no other offsets.
            out.write(take(length));
        }
        return result.toByteArray();
    }

    /** Each frame gives its distance from the one before, so only the first moves. All get their longer form. */
    private void moveFrames(DataOutputStream out) throws IOException {
        final int oneOnStack = 64, oneOnStackLong = 247, same = 251, full = 255;
        int frames = copyU2(out);
        for (int i = 0; i < frames; i++) {
            int type = in.get() & 0xFF;
            int distance = type >= oneOnStackLong ? u2() : type % oneOnStack;
            if (type < oneOnStackLong) {
                type = type < oneOnStack ? same : oneOnStackLong;
            }
            out.writeByte(type);
            out.writeShort(distance + (i == 0 ? CALL_BYTES : 0));
            if (type == full) {
                moveTypes(out, copyU2(out));
                moveTypes(out, copyU2(out));
            } else {
                moveTypes(out, type == oneOnStackLong ? 1 : type - same);
            }
        }
    }

    private void moveTypes(DataOutputStream out, int count) throws IOException {
        final int object = 7, uninitialised = 8;
        for (int i = 0; i < count; i++) {
            int tag = in.get();
            out.writeByte(tag);
            if (tag == object || tag == uninitialised) {
                out.writeShort(u2() + (tag == uninitialised ? CALL_BYTES : 0));
            }
        }
    }

    /** Goes through a list of attributes, and stops at the content of the one with a name. */
    private boolean findAttribute(String wanted) {
        for (int attributes = u2(); attributes > 0; attributes--) {
            String name = text(u2());
            int length = in.getInt();
            if (name.equals(wanted)) {
                return true;
            }
            skip(length);
        }
        return false;
    }

    private void skipMembers() {
        for (int members = u2(); members > 0; members--) {
            skip(6);
            findAttribute(null);
        }
    }

    private String text(int constant) {
        int start = constants[constant];
        return new String(bytes, start + 2, in.getShort(start) & LIMIT, StandardCharsets.UTF_8);
    }

    private static int checked(int size) throws IOException {
        if (size > LIMIT) {
            throw new IOException("it is too large");
        }
        return size;
    }

    private static void writeSized(DataOutputStream out, byte[] content) throws IOException {
        out.writeInt(content.length);
        out.write(content);
    }

    private int copyU2(DataOutputStream out) throws IOException {
        int value = u2();
        out.writeShort(value);
        return value;
    }

    private byte[] take(int count) {
        skip(count);
        return Arrays.copyOfRange(bytes, offset() - count, offset());
    }

    private int u2() {
        return in.getShort() & LIMIT;
    }

    private int offset() {
        return in.position();
    }

    private void skip(int count) {
        seek(offset() + count);
    }

    private void seek(int offset) {
        // The method of this name in ByteBuffer is not there before Java 9.
        java.nio.Buffer buffer = in;
        buffer.position(offset);
    }
}
