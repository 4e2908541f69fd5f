import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

import org.apache.maven.execution.MavenSession;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.lifecycle.MavenExecutionPlan;
import org.apache.maven.lifecycle.internal.LifecycleExecutionPlanCalculator;
import org.apache.maven.lifecycle.internal.LifecycleTaskSegmentCalculator;
import org.apache.maven.lifecycle.internal.TaskSegment;
import org.apache.maven.plugin.Mojo;
import org.apache.maven.plugin.MojoExecution;
import org.apache.maven.project.MavenProject;
import org.codehaus.plexus.classworlds.realm.ClassRealm;

/**
 * Adds the patterns in excludes.txt to each execution of Surefire, once Maven has configured it, and says in events.txt
 * what it did. It adds the options in agent.txt too. The files are beside this class, and the Go package
 * internal/runner/jvm describes them.
 *
 * <p>Surefire's classes are not visible to an extension, so its settings are read and changed by reflection.
 */
public class CisaveExtension implements MojoExecutionListener {
    /** Surefire applies this pattern, for nested classes, only if it has no other exclusion. */
    private static final String DEFAULT_EXCLUSION = "**/*$*";
    private static final Pattern COVERAGE_CHECK =
            Pattern.compile("(jacoco|cobertura|clover|scoverage|kover).*:(check|verify)");
    private static final Pattern BUILD_CACHE =
            Pattern.compile("maven-build-cache-extension|(develocity|gradle-enterprise)-maven-extension");

    // Maven sets these two fields, as components.xml asks.
    private LifecycleTaskSegmentCalculator segmentCalculator;
    private LifecycleExecutionPlanCalculator planCalculator;

    /** This is null until the build's plan has been searched. */
    private Optional<String> coverageCheck;

    @Override
    public synchronized void beforeMojoExecution(MojoExecutionEvent event) {
        if (!nameOf(event.getExecution()).equals("maven-surefire-plugin:test")) {
            return;
        }
        try {
            addAgent(event.getMojo());
            narrow(event);
        } catch (Exception | LinkageError fault) {
            // A fault of cisave's own must not fail the build.
            event.getMojo().getLog().warn("cisave: no tests are left out here: " + fault);
        }
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent event) {}

    @Override
    public void afterExecutionFailure(MojoExecutionEvent event) {}

    /** The options come last, so that an agent of the user's sees each class first. */
    private static void addAgent(Mojo surefire) throws Exception {
        for (String option : Files.readAllLines(fileBeside("agent.txt"))) {
            String earlier = Objects.toString(get(surefire, "getArgLine"), "");
            surefire.getClass().getMethod("setArgLine", String.class).invoke(surefire, earlier + " \"" + option + "\"");
        }
    }

    private void narrow(MojoExecutionEvent event) throws Exception {
        Mojo surefire = event.getMojo();
        List<Object> excludes = new ArrayList<>(Files.readAllLines(fileBeside("excludes.txt")));
        if (excludes.isEmpty()) {
            return;
        }
        if (isSet(surefire, "isSkip") || isSet(surefire, "isSkipTests") || isSet(surefire, "isSkipExec")) {
            return;
        }

        Optional<String> reason = reasonToRunWhole(surefire, event.getSession());
        if (reason.isPresent()) {
            surefire.getLog().warn("cisave: no tests are left out here: " + reason.get());
            report("whole", reason.get());
            return;
        }

        excludes.addAll(ownExcludes(surefire));
        // The event comes first, so that a fault in writing it cannot make a narrowed run look whole.
        report("narrowed", event.getProject().getId());
        Method setExcludes = surefire.getClass().getMethod("setExcludes", List.class);
        setExcludes.invoke(surefire, excludes);
    }

    /** Returns the patterns that Surefire would exclude without cisave. */
    private static List<?> ownExcludes(Mojo surefire) throws ReflectiveOperationException {
        List<?> configured = (List<?>) get(surefire, "getExcludes");
        if (configured == null || configured.isEmpty()) {
            return Collections.singletonList(DEFAULT_EXCLUSION);
        }
        return configured;
    }

    private Optional<String> reasonToRunWhole(Mojo surefire, MavenSession session) throws Exception {
        if (isSet(surefire, "getTest") || isSet(surefire, "getExcludesFile") || isSet(surefire, "getSuiteXmlFiles")) {
            return Optional.of("Surefire's test, excludesFile or suiteXmlFiles chooses the tests");
        }
        // Only running the classes shows whether Surefire finds a test in them.
        if (isSet(surefire, "getFailIfNoTests")) {
            return Optional.of("Surefire's failIfNoTests needs all of a module's tests");
        }
        if (hasBuildCache()) {
            return Optional.of("Maven's build cache would keep a partial run as a whole one");
        }
        if (coverageCheck == null) {
            coverageCheck = findCoverageCheck(session);
        }
        return coverageCheck.map(goal -> goal + " checks the coverage of all tests");
    }

    private static boolean hasBuildCache() {
        ClassRealm ownRealm = (ClassRealm) CisaveExtension.class.getClassLoader();
        return ownRealm.getWorld().getRealms().stream().anyMatch(realm -> BUILD_CACHE.matcher(realm.getId()).find());
    }

    /** Searches the goals of every module, since one module may check the coverage of the others. */
    private Optional<String> findCoverageCheck(MavenSession session) throws Exception {
        for (TaskSegment segment : segmentCalculator.calculateTaskSegments(session)) {
            for (MavenProject project : session.getProjects()) {
                MavenExecutionPlan plan =
                        planCalculator.calculateExecutionPlan(session, project, segment.getTasks(), false);
                for (MojoExecution execution : plan.getMojoExecutions()) {
                    if (COVERAGE_CHECK.matcher(nameOf(execution)).find()) {
                        return Optional.of(nameOf(execution));
                    }
                }
            }
        }
        return Optional.empty();
    }

    private static String nameOf(MojoExecution execution) {
        return execution.getArtifactId() + ":" + execution.getGoal();
    }

    /** Returns null if this version of Surefire has no such setting. */
    private static Object get(Mojo surefire, String getter) throws ReflectiveOperationException {
        try {
            return surefire.getClass().getMethod(getter).invoke(surefire);
        } catch (NoSuchMethodException absent) {
            return null;
        }
    }

    /** Returns false for a setting that is absent, false or empty. */
    private static boolean isSet(Mojo surefire, String getter) throws ReflectiveOperationException {
        Object value = get(surefire, getter);
        if (value instanceof File[]) {
            return ((File[]) value).length > 0;
        }
        return value != null && !value.equals(false) && !value.equals("");
    }

    private static void report(String kind, String detail) throws IOException, URISyntaxException {
        byte[] line = (kind + " " + detail + "\n").getBytes(StandardCharsets.UTF_8);
        Files.write(fileBeside("events.txt"), line, StandardOpenOption.APPEND);
    }

    private static Path fileBeside(String name) throws URISyntaxException {
        URL ownClassFile = CisaveExtension.class.getResource("CisaveExtension.class");
        return Paths.get(ownClassFile.toURI()).resolveSibling(name);
    }
}
