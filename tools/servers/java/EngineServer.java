import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;

/**
 * Serves an SQL engine on loopback, with a session and a thread for each connection.
 *
 * <p>A number is a big-endian int32. A text is its length and its UTF-8 bytes, or -1 for NULL. A
 * request is one text. The reply is -1 and a message, or the number of rows and, for each row, the
 * number of cells and their texts.
 */
final class EngineServer {
  interface Session extends AutoCloseable {
    List<String[]> query(String sql) throws Exception;
  }

  /** Listens once the statements have run, so that no test waits for classes to load. */
  static void serve(String port, Callable<Session> sessions, String... warmUp) throws Exception {
    try (Session session = sessions.call()) {
      for (String sql : warmUp) {
        session.query(sql);
      }
    }
    ServerSocket listener =
        new ServerSocket(Integer.parseInt(port), 100, InetAddress.getLoopbackAddress());
    while (true) {
      Socket socket = listener.accept();
      new Thread(() -> converse(socket, sessions)).start();
    }
  }

  private static void converse(Socket accepted, Callable<Session> sessions) {
    try (Socket socket = accepted;
        Session session = sessions.call()) {
      socket.setTcpNoDelay(true);
      DataInputStream in = new DataInputStream(socket.getInputStream());
      DataOutputStream out =
          new DataOutputStream(new BufferedOutputStream(socket.getOutputStream()));
      while (true) {
        byte[] sql = new byte[in.readInt()];
        in.readFully(sql);
        answer(session, new String(sql, UTF_8), out);
        out.flush();
      }
    } catch (EOFException endOfSession) {
      return;
    } catch (Exception failure) {
      failure.printStackTrace();
    }
  }

  private static void answer(Session session, String sql, DataOutputStream out) throws IOException {
    List<String[]> rows;
    try {
      rows = session.query(sql);
    } catch (Throwable failure) {
      out.writeInt(-1);
      write(describe(failure), out);
      return;
    }
    out.writeInt(rows.size());
    for (String[] row : rows) {
      out.writeInt(row.length);
      for (String cell : row) {
        write(cell, out);
      }
    }
  }

  private static String describe(Throwable failure) {
    Throwable cause = failure.getCause();
    return failure + (cause == null ? "" : "\ncaused by " + describe(cause));
  }

  private static void write(String text, DataOutputStream out) throws IOException {
    if (text == null) {
      out.writeInt(-1);
      return;
    }
    byte[] bytes = text.getBytes(UTF_8);
    out.writeInt(bytes.length);
    out.write(bytes);
  }
}
