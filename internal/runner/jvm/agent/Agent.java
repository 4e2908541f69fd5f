package cisave;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.security.ProtectionDomain;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Has the project's methods, and some of the JDK's and of JUnit's, call {@link Recorder}.
 *
 * <p>Its argument is the path of a file that has the repository's root on its first line, and then the packages of the
 * project's code. It comes after any other agent, so that JaCoCo still sees the classes as they are on disk.
 */
public final class Agent implements ClassFileTransformer {
    private final Path root;
    private final Set<String> packages;

    private Agent(List<String> settings) {
        root = Paths.get(settings.get(0));
        packages = new HashSet<>(settings.subList(1, settings.size()));
    }

    public static void premain(String settingsFile, Instrumentation instrumentation)
            throws IOException, UnmodifiableClassException {
        Path settings = Paths.get(settingsFile);
        Agent agent = new Agent(Files.readAllLines(settings));
        Recorder.start(agent.root, settings.getParent());
        // A class that is first loaded while another is transformed could lead back to itself.
        Hook.isAnyIn("");
        instrumentation.addTransformer(agent, true);
        for (Class<?> loaded : instrumentation.getAllLoadedClasses()) {
            if (Hook.isAnyIn(loaded.getName())) {
                instrumentation.retransformClasses(loaded);
            }
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String path, Class<?> earlier, ProtectionDomain domain, byte[] bytes) {
        if (path == null) {
            return null;
        }
        String name = path.replace('/', '.');
        try {
            if (Hook.isAnyIn(name)) {
                return canSeeRecorder(loader) ? withHooks(name, bytes) : null;
            }
            boolean mayBeOwn = loader != null && (packages.contains(packageOf(name)) || isInFolderOfProject(domain));
            return mayBeOwn ? withProbes(loader, name, bytes) : null;
        } catch (IOException | URISyntaxException | RuntimeException fault) {
            Recorder.noteProblem("the class " + name + " could not be traced: " + fault.getMessage());
            return null;
        }
    }

    private static byte[] withHooks(String className, byte[] bytes) throws IOException {
        return new ClassFile(bytes).withCalls(new ClassFile.Planner() {
            @Override
            public ClassFile.Call plan(String name, String descriptor, int line) {
                Hook hook = Hook.in(className, name);
                // The form of getenv that gives all variables has none to pass on.
                if (hook == null || (hook.kind == Hook.Kind.VARIABLE && descriptor.startsWith("()"))) {
                    return null;
                }
                return new ClassFile.Call(hook.ordinal(), hook.variable);
            }
        });
    }

    private static byte[] withProbes(ClassLoader loader, String className, byte[] bytes) throws IOException {
        ClassFile file = new ClassFile(bytes);
        // A class without a source is one that a library has made, such as a mock. It calls the real one if need be.
        String sourceName = file.sourceName();
        if (!sourceName.contains(".") && className.matches(".*(\\$\\$|\\$(Mockito|ByteBuddy|Proxy|Hibernate)).*")) {
            return null;
        }
        if (!canSeeRecorder(loader)) {
            throw new IOException("its class loader hides cisave's agent");
        }
        String source = (packageOf(className) + ".").replace('.', '/') + sourceName;
        Recorder.addClass(className, source);
        return file.withCalls(new ClassFile.Planner() {
            @Override
            public ClassFile.Call plan(String name, String descriptor, int line) {
                if (name.startsWith("$jacoco")) {
                    return null;
                }
                int number = Recorder.addMethod(source, line, name.equals("<clinit>"));
                return new ClassFile.Call(number, ClassFile.Call.NO_VARIABLE);
            }
        });
    }

    private static String packageOf(String className) {
        return className.substring(0, Math.max(className.lastIndexOf('.'), 0));
    }

    private boolean isInFolderOfProject(ProtectionDomain domain) throws URISyntaxException {
        URL place = domain == null || domain.getCodeSource() == null ? null : domain.getCodeSource().getLocation();
        if (place == null || !place.getProtocol().equals("file") || !place.getPath().endsWith("/")) {
            return false;
        }
        return new File(place.getPath().contains("%") ? place.toURI().getPath() : place.getPath())
                .getPath().startsWith(root + File.separator);
    }

    private static boolean canSeeRecorder(ClassLoader loader) {
        try {
            return Class.forName(Recorder.class.getName(), false, loader) == Recorder.class;
        } catch (ClassNotFoundException hidden) {
            return false;
        }
    }
}
