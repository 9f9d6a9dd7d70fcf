// TLAST around a core that only counts beats. It adds no cycle, and leaves the data alone.
//
// An output packet is OUT_BEATS long. With CHECK_TLAST, an input packet that is not IN_BEATS long
// sets framing_error until the next reset. A short one is filled up and a long one is cut, so that
// the packets after it are right again.
module wf_packets #(
    parameter int IN_BEATS = 2,
    parameter int OUT_BEATS = 2,
    parameter int CHECK_TLAST = 1
) (
    input  logic clk,
    input  logic rst_n,
    input  logic in_valid,
    input  logic in_last,
    output logic in_ready,
    output logic core_valid,
    input  logic core_ready,
    output logic filling,  // the core is to be given zeros
    input  logic out_moves,
    output logic out_last,
    output logic framing_error
);
  logic [(IN_BEATS > 1 ? $clog2(IN_BEATS) : 1)-1:0] unused_in_index;
  logic [(OUT_BEATS > 1 ? $clog2(OUT_BEATS) : 1)-1:0] unused_out_index;
  logic full, cutting;
  wire given = core_valid && core_ready;

  assign core_valid = filling || (in_valid && !cutting);
  assign in_ready = cutting || (core_ready && !filling);

  wf_counter #(.COUNT(IN_BEATS)) inputs (
      .clk, .rst_n, .step(given), .index(unused_in_index), .last(full)
  );
  wf_counter #(.COUNT(OUT_BEATS)) outputs (
      .clk, .rst_n, .step(out_moves), .index(unused_out_index), .last(out_last)
  );

  always_ff @(posedge clk) begin
    if (!rst_n || CHECK_TLAST == 0) begin
      {filling, cutting, framing_error} <= '0;
    end else if (filling) begin
      filling <= !(given && full);
    end else if (cutting) begin
      cutting <= !(in_valid && in_last);
    end else if (given && in_last != full) begin
      {filling, cutting, framing_error} <= {in_last, full, 1'b1};
    end
  end

`ifndef SYNTHESIS
  initial begin
    packets_have_beats: assert (IN_BEATS >= 1 && OUT_BEATS >= 1)
      else $fatal(1, "IN_BEATS and OUT_BEATS must be at least 1.");
  end

  always @(posedge clk) if (rst_n) begin
    if ($past(rst_n && in_valid && !in_ready)) begin
      input_is_held: assert (in_valid && $stable(in_last))
        else $error("in_valid and in_last must be held until in_ready.");
    end
  end
`endif
endmodule
