// Keeps a line buffer's writer and reader apart, a whole row at a time.
module wf_window_credit #(
    parameter int HEIGHT = 4,
    parameter int EXTENT = 3,
    parameter int STRIDE = 1,
    parameter int PAD = 1,
    parameter int POSITIONS = 4,
    parameter int BUFFER_ROWS = 4,
    localparam int POSITION_BITS = POSITIONS > 1 ? $clog2(POSITIONS) : 1
) (
    input  logic                     clk,
    input  logic                     rst_n,
    input  logic                     row_taken,      // the last beat of an input row is accepted
    input  logic                     en,             // the reader's pipeline moves
    input  logic                     position_done,  // the last read of a row of windows is issued
    input  logic [POSITION_BITS-1:0] position,
    input  logic                     leads,          // the row being written is ahead of the reader
    output logic                     may_write,
    output logic                     may_read
);
  localparam int BITS = $clog2(BUFFER_ROWS + EXTENT + 2 * STRIDE + 2) + 1;
  localparam int REACH = (POSITIONS - 1) * STRIDE + EXTENT;
  // Only the windows this near the top or the bottom differ from a plain stride.
  localparam int EDGE = PAD + (REACH > HEIGHT ? REACH - HEIGHT : 0) + 2;

  function automatic int clip(input int row, input int least);
    clip = row < least ? least : row > HEIGHT ? HEIGHT : row;
  endfunction

  // Input rows that must be in before a row of windows starts. Never none, or windows that lie
  // wholly in the padding would be sent for an image that has not come.
  function automatic int needed(input int at);
    needed = (at == POSITIONS ? HEIGHT : 0) + clip(at % POSITIONS * STRIDE - PAD + EXTENT, 1);
  endfunction

  // Input rows that are done with by then.
  function automatic int freed(input int at);
    freed = at == POSITIONS ? HEIGHT : clip(at * STRIDE - PAD, 0);
  endfunction

  localparam int FIRST_NEED = needed(0);
  localparam int EDGES = 2 * EDGE < POSITIONS ? 2 * EDGE : POSITIONS;

  for (genvar index = 0; index <= EDGES; index++) begin : g_edge
    logic [BITS-1:0] demand, refund;
    if (index == 0) begin : g_plain
      assign demand = BITS'(STRIDE);
      assign refund = BITS'(STRIDE);
    end else begin : g_exception
      localparam int AT = index <= EDGE ? index - 1 : POSITIONS - 1 - (EDGES - index);
      localparam int DEMAND = needed(AT + 1) - needed(AT), REFUND = freed(AT + 1) - freed(AT);
      wire here = POSITIONS == 1 || position == POSITION_BITS'(AT);
      assign demand = here && DEMAND != STRIDE ? BITS'(DEMAND) : g_edge[index-1].demand;
      assign refund = here && REFUND != STRIDE ? BITS'(REFUND) : g_edge[index-1].refund;
    end
  end

  logic [BITS-1:0] surplus;  // rows written beyond what the reader needs now; negative: wait
  logic [BITS-1:0] room;  // free rows, less one
  logic [BITS-1:0] refund_1, refund_2;  // a row is free only once its last read has reached the RAM
  logic row_written;

  wire [BITS-1:0] supplied = surplus + BITS'(row_written);
  wire [BITS-1:0] refunded = room + (en ? refund_2 : '0);

  assign may_read  = !surplus[BITS-1] || (leads && &surplus);
  assign may_write = !room[BITS-1];

  always_ff @(posedge clk) begin
    if (!rst_n) begin
      surplus     <= BITS'(-FIRST_NEED);
      room        <= BITS'(BUFFER_ROWS - 1);
      refund_1    <= '0;
      refund_2    <= '0;
      row_written <= 1'b0;
    end else begin
      surplus     <= position_done ? supplied - g_edge[EDGES].demand : supplied;
      room        <= row_taken ? refunded - 1'b1 : refunded;
      row_written <= row_taken;
      if (en) begin
        refund_1 <= position_done ? g_edge[EDGES].refund : '0;
        refund_2 <= refund_1;
      end
    end
  end

`ifndef SYNTHESIS
  initial begin
    buffer_holds_a_window: assert (BUFFER_ROWS >= EXTENT)
      else $fatal(1, "BUFFER_ROWS must be at least the window's height.");
  end

  always @(posedge clk) if (rst_n) begin
    if (row_taken) begin
      never_overflows: assert (may_write)
        else $error("A row must not be written while the line buffer is full.");
    end
    if (position_done) begin
      never_underflows: assert (may_read && en)
        else $error("A row of windows may only end while may_read and en are high.");
    end
  end
`endif
endmodule
