// Nearest-neighbour upsampling. A value leaves as it comes, and its copies come from one kept row.
module wf_upsample #(
    parameter int BITS = 8,
    parameter int LANES = 1,
    parameter int WIDTH = 1,    // of the input map
    parameter int DEPTH = 1,
    parameter int ROWS = 2,     // copies of each row
    parameter int COLUMNS = 2   // copies of each pixel in a row
) (
    input  logic                  clk,
    input  logic                  rst_n,
    input  logic [LANES*BITS-1:0] in_data,
    input  logic                  in_valid,
    output logic                  in_ready,
    output logic [LANES*BITS-1:0] out_data,
    output logic                  out_valid,
    input  logic                  out_ready
);
  localparam int GROUPS = DEPTH / LANES, WORDS = WIDTH * GROUPS;
  localparam int ADDRESS_BITS = WORDS > 1 ? $clog2(WORDS) : 1;

  logic [ADDRESS_BITS-1:0] address;
  logic [127:0] index;
  logic [3:0] ends;
  logic [LANES*BITS-1:0] passed, kept;
  logic en, was_first, copy_valid;

  wire first = index[96+:32] == 0 && index[32+:32] == 0;
  wire step = en && (in_valid || !first);
  wire unused = &{index, ends};
  assign in_ready = en && first;

  // Row copy, pixel, pixel copy, channel group.
  wf_loops #(
      .LEVELS(4),
      .COUNTS({32'(ROWS), 32'(WIDTH), 32'(COLUMNS), 32'(GROUPS)}),
      .STRIDES({32'd0, 32'(GROUPS), 32'd0, 32'd1}),
      .ADDRESS_BITS(ADDRESS_BITS)
  ) loops (.clk, .rst_n, .step, .index, .ends, .address);

  wf_ram #(.WIDTH(LANES * BITS), .DEPTH(WORDS)) row (
      .clk, .write(step && first), .write_address(address), .write_data(in_data),
      .read(en), .read_address(address), .read_data(kept)
  );
  always_ff @(posedge clk) if (en) {passed, was_first} <= {in_data, first};

  wf_valid_delay #(.STAGES(1)) delay (.clk, .rst_n, .en, .in_valid(step), .out_valid(copy_valid));
  wf_skid #(.WIDTH(LANES * BITS)) skid (
      .clk, .rst_n, .in_data(was_first ? passed : kept), .in_valid(copy_valid), .in_ready(en),
      .out_data, .out_valid, .out_ready
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!en, step};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    lanes_divide_the_channels: assert (DEPTH % LANES == 0)
      else $fatal(1, "LANES must divide DEPTH.");
    there_is_a_copy: assert (ROWS >= 1 && COLUMNS >= 1)
      else $fatal(1, "ROWS and COLUMNS must be at least 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n) && $past(in_valid && !in_ready)) begin
      input_is_held: assert (in_valid) else $error("in_valid must stay high until in_ready.");
    end
  end
`endif
endmodule
