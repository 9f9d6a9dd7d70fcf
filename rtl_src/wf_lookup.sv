// An activation function from a table, interpolated over the input's FRACTION_BITS low bits.
// Each lane has its own copy of the table, a wf_weights of {slope, base} that `in_ready` enables.
module wf_lookup #(
    parameter int BITS = 12,
    parameter int FRACTION_BITS = 3,
    parameter int OUT_BITS = 8,
    parameter int LOW = -128,
    parameter int HIGH = 127,
    parameter int LOAD_BITS = 1,  // see wf_load
    parameter int LANES = 1,
    localparam int INDEX_BITS = BITS - FRACTION_BITS,
    localparam int ENTRY_BITS = FRACTION_BITS > 0 ? 2 * OUT_BITS + 1 : OUT_BITS
) (
    input  logic                        clk,
    input  logic                        rst_n,
    input  logic [       LOAD_BITS-1:0] load,
    input  logic [      LANES*BITS-1:0] in_data,
    input  logic                        in_valid,
    output logic                        in_ready,
    output logic [LANES*INDEX_BITS-1:0] addresses,
    input  logic [LANES*ENTRY_BITS-1:0] entries,
    output logic [  LANES*OUT_BITS-1:0] out_data,
    output logic                        out_valid,
    input  logic                        out_ready
);
  localparam int RAW_BITS = OUT_BITS + 2;

  logic [LANES*RAW_BITS-1:0] raws;
  logic [LANES*OUT_BITS-1:0] results;
  logic results_valid;

  for (genvar lane = 0; lane < LANES; lane++) begin : g_lane
    wire [BITS-1:0] value = in_data[lane*BITS+:BITS];
    wire signed [OUT_BITS-1:0] base = entries[lane*ENTRY_BITS+:OUT_BITS];
    logic signed [RAW_BITS-1:0] raw;

    assign addresses[lane*INDEX_BITS+:INDEX_BITS] = {!value[BITS-1], value[BITS-2:FRACTION_BITS]};

    if (FRACTION_BITS == 0) begin : g_exact
      always_ff @(posedge clk) if (in_ready) raw <= RAW_BITS'(base);
    end else begin : g_interpolated
      localparam int FINE_BITS = RAW_BITS + FRACTION_BITS;
      logic signed [FRACTION_BITS:0] fraction_1, fraction_2;
      logic signed [OUT_BITS:0] slope_2;
      logic signed [OUT_BITS-1:0] base_2, base_3;
      (* use_dsp = "yes" *) logic signed [FINE_BITS-1:0] rise_3;
      wire signed [OUT_BITS:0] base_and_half = {base_3, 1'b1};
      wire signed [FINE_BITS-1:0] fine = rise_3 + (FINE_BITS'(base_and_half) <<< (FRACTION_BITS - 1));
      always_ff @(posedge clk) begin
        if (in_ready) begin
          fraction_1 <= {1'b0, value[FRACTION_BITS-1:0]};
          fraction_2 <= fraction_1;
          slope_2 <= entries[lane*ENTRY_BITS+OUT_BITS+:OUT_BITS+1];
          {base_3, base_2} <= {base_2, base};
          rise_3 <= slope_2 * fraction_2;
          raw <= RAW_BITS'(fine >>> FRACTION_BITS);
        end
      end
    end

    assign raws[lane*RAW_BITS+:RAW_BITS] = raw;
  end

  wf_limit #(
      .IN_BITS(RAW_BITS), .OUT_BITS(OUT_BITS), .LOW(LOW), .HIGH(HIGH), .LANES(LANES),
      .LOAD_BITS(LOAD_BITS)
  ) limit (.in_data(raws), .out_data(results), .load);
  wf_valid_delay #(.STAGES(FRACTION_BITS == 0 ? 2 : 4)) delay (
      .clk, .rst_n, .en(in_ready), .in_valid, .out_valid(results_valid)
  );
  wf_skid #(.WIDTH(LANES * OUT_BITS)) skid (
      .clk, .rst_n, .in_data(results), .in_valid(results_valid), .in_ready,
      .out_data, .out_valid, .out_ready
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!in_ready, in_ready && in_valid};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    index_keeps_two_bits: assert (FRACTION_BITS >= 0 && INDEX_BITS >= 2)
      else $fatal(1, "FRACTION_BITS must be 0 to BITS - 2.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid)
        else $error("in_valid must stay high until in_ready.");
    end
  end
`endif
endmodule
