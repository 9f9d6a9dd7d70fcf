// Turns tiles of LINES lines by LENGTH values, LANES tiles side by side. Beats are
// [line][lane][value] on both sides. A tile must leave in no more beats than it took to arrive.
module wf_transpose #(
    parameter int BITS = 8,
    parameter int LANES = 1,
    parameter int LINES = 4,
    parameter int LENGTH = 4,
    parameter int IN_LINES = 1,
    parameter int OUT_LINES = 1
) (
    input  logic                                  clk,
    input  logic                                  rst_n,
    input  logic                                  en,
    input  logic [IN_LINES*LANES*LENGTH*BITS-1:0] in_data,
    input  logic                                  in_valid,
    output logic [OUT_LINES*LANES*LINES*BITS-1:0] out_data,
    output logic                                  out_valid
);
  localparam int IN_BEATS = LINES / IN_LINES, OUT_BEATS = LENGTH / OUT_LINES;
  localparam int BEAT_BITS = IN_LINES * LANES * LENGTH * BITS, TILE_BITS = IN_BEATS * BEAT_BITS;

  logic [TILE_BITS-1:0] whole, by_lane, turned;

  if (IN_BEATS == 1) begin : g_at_once
    wire unused = &{clk, rst_n, en};
    assign whole = in_data;
    assign out_data = turned;
    assign out_valid = in_valid;
  end else begin : g_by_beats
    logic [TILE_BITS-BEAT_BITS-1:0] gathered;
    logic [TILE_BITS-1:0] held;
    logic [$clog2(IN_BEATS)-1:0] unused_index;
    logic [(OUT_BEATS > 1 ? $clog2(OUT_BEATS) : 1)-1:0] index;
    logic [OUT_LINES*LANES*LINES*BITS-1:0] part;
    logic last_in, last_out, draining;

    assign whole = {in_data, gathered};

    wf_counter #(.COUNT(IN_BEATS)) arrivals (
        .clk, .rst_n, .step(en && in_valid), .index(unused_index), .last(last_in)
    );
    wf_counter #(.COUNT(OUT_BEATS)) departures (
        .clk, .rst_n, .step(en && draining), .index, .last(last_out)
    );
    wf_select #(.WIDTH(TILE_BITS / OUT_BEATS), .WAYS(OUT_BEATS)) pick (
        .options(held), .index, .chosen(part)
    );

    always_ff @(posedge clk) begin
      if (en && in_valid) gathered <= whole[TILE_BITS-1:BEAT_BITS];
      if (en && in_valid && last_in) held <= turned;
      if (en) out_data <= part;
      if (!rst_n) begin
        draining  <= 1'b0;
        out_valid <= 1'b0;
      end else if (en) begin
        draining  <= (in_valid && last_in) || (draining && !last_out);
        out_valid <= draining;
      end
    end
  end

  wf_swap #(.BITS(LENGTH * BITS), .A(LINES), .B(LANES)) lanes_out (
      .in_data(whole), .out_data(by_lane)
  );
  wf_swap #(.BITS(BITS), .A(LANES * LINES), .B(LENGTH)) values_out (
      .in_data(by_lane), .out_data(turned)
  );

`ifndef SYNTHESIS
  initial begin
    in_lines_divide_lines: assert (LINES % IN_LINES == 0)
      else $fatal(1, "IN_LINES must divide LINES.");
    out_lines_divide_length: assert (LENGTH % OUT_LINES == 0)
      else $fatal(1, "OUT_LINES must divide LENGTH.");
    tile_leaves_in_time: assert (OUT_BEATS <= IN_BEATS)
      else $fatal(1, "A tile must leave in no more beats than it took to arrive.");
  end
`endif
endmodule
