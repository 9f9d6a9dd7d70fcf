// clip(a + b + OFFSET) on two streams of one scale.
module wf_add #(
    parameter int BITS = 8,
    parameter int OFFSET = 0,
    parameter int LOW = -128,
    parameter int HIGH = 127,
    parameter int LOAD_BITS = 1,  // see wf_load
    parameter int LANES = 1
) (
    input  logic                    clk,
    input  logic                    rst_n,
    input  logic [   LOAD_BITS-1:0] load,
    input  logic [2*LANES*BITS-1:0] in_data,   // [input][lane]
    input  logic [             1:0] in_valid,
    output logic [             1:0] in_ready,
    output logic [  LANES*BITS-1:0] out_data,
    output logic                    out_valid,
    input  logic                    out_ready
);
  localparam int RAW_BITS = BITS + 3;  // two values and three zero points

  logic signed [RAW_BITS-1:0] offset;
  logic [LANES*RAW_BITS-1:0] raws;
  logic [LANES*BITS-1:0] results;
  logic en, results_valid;

  assign in_ready = {en && in_valid[0], en && in_valid[1]};

  wf_setting #(.BITS(RAW_BITS), .LOAD_BITS(LOAD_BITS), .PLACE(2)) setting (
      .load, .value(offset)
  );

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    wire signed [BITS-1:0] a = in_data[lane*BITS+:BITS], b = in_data[(LANES+lane)*BITS+:BITS];
    logic signed [RAW_BITS-1:0] sum, raw;
    always_ff @(posedge clk) begin
      if (en) begin
        sum <= RAW_BITS'(a) + RAW_BITS'(b);
        raw <= sum + (LOAD_BITS > 1 ? offset : RAW_BITS'(OFFSET));
      end
    end
    assign raws[lane*RAW_BITS+:RAW_BITS] = raw;
  end

  wf_limit #(
      .IN_BITS(RAW_BITS), .OUT_BITS(BITS), .LOW(LOW), .HIGH(HIGH), .LANES(LANES), .LOAD_BITS(LOAD_BITS)
  ) limit (.in_data(raws), .out_data(results), .load);
  wf_valid_delay #(.STAGES(2)) delay (
      .clk, .rst_n, .en, .in_valid(&in_valid), .out_valid(results_valid)
  );
  wf_skid #(.WIDTH(LANES * BITS)) skid (
      .clk, .rst_n, .in_data(results), .in_valid(results_valid), .in_ready(en),
      .out_data, .out_valid, .out_ready
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!en, en && &in_valid};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    offset_cannot_overflow: assert (OFFSET >= -(3 << BITS) && OFFSET <= 3 << BITS)
      else $fatal(1, "OFFSET must lie within 3 * 2**BITS of zero.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n)) begin
      inputs_are_held: assert (($past(in_valid & ~in_ready) & ~in_valid) == '0)
        else $error("Each bit of in_valid must stay high until its bit of in_ready.");
    end
    inputs_are_taken_together: assert (!(^(in_valid & in_ready)))
      else $error("A beat must be taken from both inputs or from neither.");
  end
`endif
endmodule
