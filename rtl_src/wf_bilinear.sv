// Linear interpolation along one axis, whose cells (rows or pixels) are WORDS beats each.
// Each of the PLACES outputs has a ROM word {take, share}: whether a new cell comes in while it
// leaves, and the older cell's share of it. Two RAMs hold the last two cells, and take turns.
module wf_bilinear #(
    parameter int BITS = 8,
    parameter int LANES = 1,
    parameter int WORDS = 1,
    parameter int PLACES = 2,
    parameter int FRACTION_BITS = 2,
    parameter FILE = ""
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
  localparam int WIDTH = LANES * BITS;

  logic [(WORDS > 1 ? $clog2(WORDS) : 1)-1:0] address;
  logic [FRACTION_BITS-1:0] share, share_1;
  logic [2*WIDTH-1:0] kept_1;
  logic [WIDTH-1:0] passed_1, results;
  logic en, primed, last, take, take_1, latest, newest_1, results_valid;

  wire newest = latest ^ take;  // the RAM of the newer cell
  wire step = en && primed && (in_valid || !take);
  assign in_ready = en && primed && take;

  wf_valid_delay #(.STAGES(2)) priming (.clk, .rst_n, .en(1'b1), .in_valid(1'b1), .out_valid(primed));
  wf_counter #(.COUNT(WORDS)) words (.clk, .rst_n, .step, .index(address), .last);
  wf_rom_sequence #(.WIDTH(FRACTION_BITS + 1), .DEPTH(PLACES), .FILE(FILE)) rom (
      .clk, .rst_n, .load(1'b0), .advance(step && last), .data({take, share})
  );

  for (genvar side = 0; side < 2; side++) begin : g_cell
    wf_ram #(.WIDTH(WIDTH), .DEPTH(WORDS)) ram (
        .clk, .write(step && take && newest == 1'(side)), .write_address(address), .write_data(in_data),
        .read(en), .read_address(address), .read_data(kept_1[side*WIDTH+:WIDTH])
    );
  end

  always_ff @(posedge clk) begin
    if (!rst_n) latest <= 1'b0;
    else if (step && last) latest <= newest;
    if (en) {passed_1, share_1, take_1, newest_1} <= {in_data, share, take, newest};
  end

  // Bit k of the share adds 2**k of one cell or of the other, and the total starts at the newer.
  // It is halved in each stage, which drops only bits that the result would drop.
  for (genvar k = 0; k <= FRACTION_BITS; k++) begin : g_stage
    logic [WIDTH-1:0] older, newer, total;
    logic [FRACTION_BITS-1:0] bits;
    if (k == 0) begin : g_read
      wire [WIDTH-1:0] chosen = take_1 ? passed_1 : newest_1 ? kept_1[WIDTH+:WIDTH] : kept_1[0+:WIDTH];
      assign total = newer;
      always_ff @(posedge clk) begin
        if (en) {older, newer, bits} <= {newest_1 ? kept_1[0+:WIDTH] : kept_1[WIDTH+:WIDTH], chosen, share_1};
      end
    end else begin : g_add
      wire [WIDTH-1:0] added = g_stage[k-1].bits[k-1] ? g_stage[k-1].older : g_stage[k-1].newer;
      always_ff @(posedge clk) begin
        if (en) {older, newer, bits} <= {g_stage[k-1].older, g_stage[k-1].newer, g_stage[k-1].bits};
      end
      for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
        wire signed [BITS-1:0] a = g_stage[k-1].total[lane*BITS+:BITS], b = added[lane*BITS+:BITS];
        wire signed [BITS:0] sum = (BITS + 1)'(a) + (BITS + 1)'(b) + (BITS + 1)'(k == FRACTION_BITS);
        wire unused = sum[0];
        always_ff @(posedge clk) if (en) total[lane*BITS+:BITS] <= sum[BITS:1];
      end
    end
    wire unused_stage = &{older, newer, bits};
  end
  assign results = g_stage[FRACTION_BITS].total;

  wf_valid_delay #(.STAGES(FRACTION_BITS + 2)) delay (
      .clk, .rst_n, .en, .in_valid(step), .out_valid(results_valid)
  );
  wf_skid #(.WIDTH(WIDTH)) skid (
      .clk, .rst_n, .in_data(results), .in_valid(results_valid), .in_ready(en),
      .out_data, .out_valid, .out_ready
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!en, step};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    there_is_a_fraction: assert (FRACTION_BITS >= 1)
      else $fatal(1, "FRACTION_BITS must be at least 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid) else $error("in_valid must stay high until in_ready.");
    end
  end
`endif
endmodule
