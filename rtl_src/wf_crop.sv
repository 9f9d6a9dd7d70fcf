// Takes every beat of a map, and passes on those in START:STOP:STEP along each axis.
// The parameters hold 32 bits an axis: lowest a pixel's beats, then the columns, then the rows.
module wf_crop #(
    parameter int BITS = 8,
    parameter int LANES = 1,
    parameter logic [95:0] SIZES = {3{32'd2}},
    parameter logic [95:0] STARTS = {3{32'd0}},
    parameter logic [95:0] STOPS = {3{32'd1}},
    parameter logic [95:0] STEPS = {3{32'd1}}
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
  logic [2:0] kept;
  wire take = in_valid && in_ready;

  for (genvar axis = 0; axis < 3; axis++) begin : g_axis
    localparam int SIZE = SIZES[32*axis+:32], STEP = STEPS[32*axis+:32];
    localparam int START = STARTS[32*axis+:32], STOP = STOPS[32*axis+:32];
    localparam int INDEX_BITS = SIZE > 1 ? $clog2(SIZE) : 1;

    logic [INDEX_BITS-1:0] index;
    logic [(STEP > 1 ? $clog2(STEP) : 1)-1:0] phase;
    logic step, last, in_part, unused_last;

    if (axis == 0) begin : g_innermost
      assign step = take;
    end else begin : g_outer
      assign step = g_axis[axis-1].step && g_axis[axis-1].last;
    end

    wf_counter #(.COUNT(SIZE)) cells (.clk, .rst_n, .step, .index, .last);
    wf_counter #(.COUNT(STEP)) phases (
        .clk, .rst_n(rst_n && !(step && last)), .step(step && in_part), .index(phase), .last(unused_last)
    );

    always_ff @(posedge clk) begin
      if (!rst_n || (step && last)) in_part <= START == 0;
      else if (step && index == INDEX_BITS'(STOP - 1)) in_part <= 1'b0;
      else if (step && START > 0 && index == INDEX_BITS'(START - 1)) in_part <= 1'b1;
    end
    assign kept[axis] = in_part && phase == '0;
  end

  wf_skid #(.WIDTH(LANES * BITS)) skid (
      .clk, .rst_n, .in_data, .in_valid(in_valid && &kept), .in_ready,
      .out_data, .out_valid, .out_ready
  );

  // Read by the simulator's stall counters.
  wire [1:0] unused_activity = {!in_ready, take};  // {blocked, busy}

`ifndef SYNTHESIS
  initial begin
    for (int axis = 0; axis < 3; axis++) begin
      part_lies_in_the_map:
      assert (STARTS[32*axis+:32] < STOPS[32*axis+:32] && STOPS[32*axis+:32] <= SIZES[32*axis+:32])
        else $fatal(1, "Each of STOPS must be above its start, and at most its size.");
    end
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid) else $error("in_valid must stay high until in_ready.");
    end
  end
`endif
endmodule
