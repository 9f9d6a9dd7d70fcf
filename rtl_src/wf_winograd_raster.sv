// Puts Winograd's output tiles into raster order, taking their 2x2 maxima first if POOL is set.
// A beat in is [TILE rows][COLUMNS][FILTERS]; a tile's columns come before its next filters.
module wf_winograd_raster #(
    parameter int BITS = 8,
    parameter int TILE = 2,
    parameter int POOL = 0,
    parameter int COLUMNS = 1,
    parameter int FILTERS = 1,
    parameter int OUT_HEIGHT = 3,  // after the pool
    parameter int OUT_WIDTH = 3,
    parameter int OUT_DEPTH = 1,
    parameter int OUT_PIXELS = 1,
    parameter int OUT_FILTERS = 1,
    parameter int EAGER = 0  // 1: the top row of a tile leaves without waiting for the tiles beside it
) (
    input  logic                                   clk,
    input  logic                                   rst_n,
    input  logic [  TILE*COLUMNS*FILTERS*BITS-1:0] in_data,
    input  logic                                   in_valid,
    output logic                                   in_ready,
    output logic [OUT_PIXELS*OUT_FILTERS*BITS-1:0] out_data,
    output logic                                   out_valid,
    input  logic                                   out_ready
);
  localparam int SIDE = POOL != 0 ? TILE / 2 : TILE;
  localparam int PAIRED = POOL != 0 && COLUMNS > 1 ? 2 : 1;  // columns of a pool in one beat
  localparam int KEPT_COLUMNS = COLUMNS / PAIRED, KEPT = SIDE * KEPT_COLUMNS * FILTERS;
  localparam int TILE_ROWS = (OUT_HEIGHT + SIDE - 1) / SIDE;
  localparam int TILE_COLUMNS = (OUT_WIDTH + SIDE - 1) / SIDE;

  logic [KEPT*BITS-1:0] kept;
  logic [OUT_PIXELS*OUT_FILTERS*BITS-1:0] ordered;
  logic kept_valid, ordered_valid, on_map, en;

  if (POOL != 0) begin : g_pool
    logic [TILE*COLUMNS*FILTERS*BITS-1:0] by_filter, by_pool;
    wf_swap #(.BITS(BITS), .OUTER(TILE * KEPT_COLUMNS), .A(PAIRED), .B(FILTERS)) columns_in (
        .in_data, .out_data(by_filter)
    );
    wf_swap #(.BITS(PAIRED * BITS), .OUTER(SIDE), .A(2), .B(KEPT_COLUMNS * FILTERS)) rows_in (
        .in_data(by_filter), .out_data(by_pool)
    );
    wf_reduce #(
        .IN_BITS(BITS), .OUT_BITS(BITS), .LANES(KEPT), .TERMS(2 * PAIRED), .STEPS(2 / PAIRED),
        .MAXIMUM(1)
    ) maxima (
        .clk, .rst_n, .en(in_ready), .in_data(by_pool), .in_valid,
        .out_data(kept), .out_valid(kept_valid)
    );
  end else begin : g_all
    assign kept = in_data;
    assign kept_valid = in_valid;
  end

  wf_regroup #(
      .BITS(BITS), .SLICES(SIDE), .PASSES(SIDE), .A(TILE_COLUMNS), .B(SIDE), .C(OUT_DEPTH),
      .WRITE_B(KEPT_COLUMNS), .WRITE_C(FILTERS), .READ_B(OUT_PIXELS), .READ_C(OUT_FILTERS),
      .EAGER(EAGER)
  ) tile_row (
      .clk, .rst_n, .in_data(kept), .in_valid(kept_valid), .in_ready,
      .en, .out_data(ordered), .out_valid(ordered_valid)
  );

  if (OUT_HEIGHT % SIDE == 0 && OUT_WIDTH % SIDE == 0) begin : g_whole_tiles
    assign on_map = 1'b1;
  end else begin : g_crop
    localparam int ROWS = TILE_ROWS * SIDE, BEATS = TILE_COLUMNS * SIDE / OUT_PIXELS;
    localparam int ROW_BITS = $clog2(ROWS + 1), BEAT_BITS = $clog2(BEATS + 1);
    logic [3*32-1:0] index;
    logic [2:0] unused_ends;
    logic unused_address;
    wire unused = &index;
    wf_loops #(
        .LEVELS(3), .COUNTS({32'(ROWS), 32'(BEATS), 32'(OUT_DEPTH / OUT_FILTERS)}), .STRIDES(96'd0)
    ) place (
        .clk, .rst_n, .step(en && ordered_valid), .index, .ends(unused_ends), .address(unused_address)
    );
    assign on_map = index[64+:ROW_BITS] < ROW_BITS'(OUT_HEIGHT)
        && index[32+:BEAT_BITS] < BEAT_BITS'(OUT_WIDTH / OUT_PIXELS);
  end

  wf_skid #(.WIDTH(OUT_PIXELS * OUT_FILTERS * BITS)) skid (
      .clk, .rst_n, .in_data(ordered), .in_valid(ordered_valid && on_map), .in_ready(en),
      .out_data, .out_valid, .out_ready
  );

`ifndef SYNTHESIS
  initial begin
    tile_is_2_or_4: assert (TILE == 2 || TILE == 4)
      else $fatal(1, "TILE must be 2 or 4.");
    columns_divide_tile: assert (TILE % COLUMNS == 0)
      else $fatal(1, "COLUMNS must divide TILE.");
    out_pixels_divide_out_width: assert (OUT_WIDTH % OUT_PIXELS == 0)
      else $fatal(1, "OUT_PIXELS must divide OUT_WIDTH.");
    out_filters_divide_out_depth: assert (OUT_DEPTH % OUT_FILTERS == 0)
      else $fatal(1, "OUT_FILTERS must divide OUT_DEPTH.");
    several_pixels_are_whole: assert (OUT_PIXELS == 1 || OUT_FILTERS == OUT_DEPTH)
      else $fatal(1, "A beat of several OUT_PIXELS must hold all their filters.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
  end
`endif
endmodule
