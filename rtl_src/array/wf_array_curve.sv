// A table with interpolation, which all lanes share: `Reduce.CURVE`. It takes one lane of `values`
// in each cycle from `start` on, and is `done` LANES + 6 cycles after that.
module wf_array_curve #(
    parameter int LANES = 4,
    localparam int VALUE = wf_array_pkg::VALUE
) (
    input  logic                   clk,
    input  logic                   rst_n,
    input  logic [          511:0] settings,
    input  logic                   write,
    input  logic [           12:0] write_address,  // of a word: a base, then its slope
    input  logic [        VALUE:0] write_data,
    input  logic                   start,
    input  logic [LANES*VALUE-1:0] values,
    output logic                   done,
    output logic [LANES*VALUE-1:0] results
);
  localparam int KNOTS = 4096, FRACTION = 7;

  wf_array_pkg::setup_t setup;
  assign setup = settings;
  wire signed [VALUE-1:0] low = setup.last_low, high = setup.last_high;

  logic [$clog2(LANES)-1:0] lane;
  logic last_lane, running, arrives;
  logic [VALUE-1:0] written_base, value, base, late_base;
  logic [VALUE+FRACTION-1:0] place;  // with FRACTION bits below the knot, whatever the setup has
  logic [FRACTION-1:0] part;
  logic signed [VALUE:0] slope;
  logic signed [VALUE+FRACTION:0] lower, upper;
  logic signed [VALUE+1:0] result;
  wire step = start || running;
  wire [VALUE-1:0] raised = value + setup.last_offset[VALUE-1:0];
  wire signed [VALUE+FRACTION:0] wide = (VALUE + FRACTION + 1)'(slope), rise = lower + upper;

  wf_counter #(.COUNT(LANES)) lanes (.clk, .rst_n, .step, .index(lane), .last(last_lane));
  wf_valid_delay #(.STAGES(5)) steps (.clk, .rst_n, .en(1'b1), .in_valid(step), .out_valid(arrives));
  wf_valid_delay #(.STAGES(7)) ends (.clk, .rst_n, .en(1'b1), .in_valid(step && last_lane), .out_valid(done));
  wf_ram #(.WIDTH(2 * VALUE + 1), .DEPTH(KNOTS)) knots (
      .clk, .write(write && write_address[0]), .write_address(write_address[12:1]),
      .write_data({write_data, written_base}), .read(1'b1), .read_address(place[FRACTION+:12]),
      .read_data({slope, base})
  );

  // The product is written as sums, so that it takes no multiplier.
  function automatic logic [VALUE+FRACTION:0] term(input logic [VALUE+FRACTION:0] factor, input logic used);
    term = used ? factor : '0;
  endfunction

  always_ff @(posedge clk) begin
    if (write) written_base <= write_data[VALUE-1:0];
    running   <= rst_n && step && !last_lane;
    value     <= values[lane*VALUE+:VALUE];
    place     <= {raised, FRACTION'(0)} >> setup.fraction;
    part      <= place[FRACTION-1:0];
    lower     <= term(wide, part[0]) + term(wide << 1, part[1]) + term(wide << 2, part[2]) + 24'd64;
    upper     <= term(wide << 3, part[3]) + term(wide << 4, part[4]) + term(wide << 5, part[5]) +
        term(wide << 6, part[6]);
    late_base <= base;
    result    <= {{2{late_base[VALUE-1]}}, late_base} + {rise[VALUE+FRACTION], rise[VALUE+FRACTION:FRACTION]};
    if (arrives) begin
      results <= {result < (VALUE + 2)'(low) ? low : result > (VALUE + 2)'(high) ? high : result[VALUE-1:0],
                  results[LANES*VALUE-1:VALUE]};
    end
  end

  wire unused = &{setup, place, rise};
`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n && start) begin
    one_word_at_a_time: assert (!running) else $error("A word must not come before the last is through.");
  end
`endif
endmodule
