package dev.jarosite.oracle;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Pattern;

/** A piece of a case's syntax tree. The README beside the cases describes the syntax. */
public final class Term {
  private static final Pattern TOKEN = Pattern.compile("\"[^\"]*\"|[-\\w.$?]+|\\S");

  /** The forms of a term. */
  public enum Kind {
    /** A name, number, boolean, type or quoted string. */
    WORD,
    /** {@code text(parts)}. */
    CALL,
    /** {@code text<parts>}: drawn values or, without text, a shape. */
    SIZED,
    /** {@code [parts]}. */
    ARRAY,
    /** <code>{parts}</code>. */
    LIST,
    /** {@code text = part}. */
    NAMED,
    /** {@code ^part}. */
    CONTROL,
    /** {@code part:text}. */
    OUTPUT
  }

  public final Kind kind;
  public final String text;
  public final List<Term> parts;

  private Term(Kind kind, String text, List<Term> parts) {
    this.kind = kind;
    this.text = text;
    this.parts = parts;
  }

  /** Parses statements that are separated by semicolons. */
  static List<Term> parse(String source) {
    Deque<String> tokens = new ArrayDeque<>();
    TOKEN.matcher(source).results().forEach(token -> tokens.add(token.group()));
    tokens.add("\n");
    return sequence(tokens, ";", "\n");
  }

  /** Returns the parts as integers, with -1 for a question mark. */
  public long[] sizes() {
    return parts.stream()
        .mapToLong(p -> p.text.equals("?") ? -1 : Long.parseLong(p.text))
        .toArray();
  }

  /** Returns a quoted word without its quotes, or null for any other term. */
  public String unquoted() {
    return text.startsWith("\"") ? text.substring(1, text.length() - 1) : null;
  }

  private static List<Term> sequence(Deque<String> tokens, String separator, String end) {
    List<Term> terms = new ArrayList<>();
    while (!take(tokens, end)) {
      if (!terms.isEmpty() && !take(tokens, separator)) {
        throw new AssertionError("wanted " + separator + " before " + tokens);
      }
      Term term = term(tokens);
      terms.add(take(tokens, ":") ? new Term(Kind.OUTPUT, tokens.pop(), List.of(term)) : term);
    }
    return terms;
  }

  private static Term term(Deque<String> tokens) {
    String first = tokens.pop();
    switch (first) {
      case "[":
        return new Term(Kind.ARRAY, "", sequence(tokens, ",", "]"));
      case "{":
        return new Term(Kind.LIST, "", sequence(tokens, ",", "}"));
      case "<":
        return new Term(Kind.SIZED, "", sequence(tokens, ",", ">"));
      case "^":
        return new Term(Kind.CONTROL, "", List.of(term(tokens)));
      default:
        break;
    }
    if (take(tokens, "(")) {
      return new Term(Kind.CALL, first, sequence(tokens, ",", ")"));
    } else if (take(tokens, "<")) {
      return new Term(Kind.SIZED, first, sequence(tokens, ",", ">"));
    } else if (take(tokens, "=")) {
      return new Term(Kind.NAMED, first, List.of(term(tokens)));
    }
    return new Term(Kind.WORD, first, List.of());
  }

  private static boolean take(Deque<String> tokens, String token) {
    boolean isNext = token.equals(tokens.peek());
    if (isNext) {
      tokens.pop();
    }
    return isNext;
  }
}
